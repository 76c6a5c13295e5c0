/* A classifier's scores, best first. */
#ifndef ULNA_CLI_REPORTS_CLASSES_H
#define ULNA_CLI_REPORTS_CLASSES_H

#include "files/json.h"
#include "files/labels.h"
#include "options.h"

typedef struct scored_class {
    int64_t index;
    double score;
} scored_class;

/* Reads the file of --labels, or else the model's own labels, of which there may be none. */
label_list classes_read_labels(ulna_graph *graph, const cli_options *options);

/* The first output that the labels fit. Without one it fails if the user gave them, and else gives
 * NULL. */
const ulna_value *classes_find_labelled(const ulna_session *session, const label_list *labels,
                                        const cli_options *options);
/* The same, but a model with no labels of its own has its scores in its first output. */
const ulna_value *classes_find_scores(const ulna_session *session, const label_list *labels,
                                      const cli_options *options);

/* Scores are a row of classes for each index of their first axis. */
int64_t classes_rows(const ulna_value *scores);
int64_t classes_count(const ulna_value *scores);
/* All the classes of one row, which are the caller's to free. A tie goes to the lower index. */
scored_class *classes_rank(const ulna_value *scores, int64_t row);

void classes_print(const ulna_value *scores, const label_list *labels, size_t top);
/* Adds "classes": a list for each row. */
void classes_add_json(const ulna_value *scores, const label_list *labels, size_t top,
                      cJSON *object);

#endif
