/* Label files: UTF-8 text with one class on each line. */
#ifndef ULNA_CLI_FILES_LABELS_H
#define ULNA_CLI_FILES_LABELS_H

#include "files/file.h"

#include <ulna/graph.h>

typedef struct label_list {
    file_contents file;
    const char **names;
    size_t count;
    size_t first_gap; /* the number of the first blank line that has a label after it, or 0 */
} label_list;

label_list labels_read(const char *path);
/* A copy of those in a model's metadata, or an empty list. */
label_list labels_of_model(ulna_graph *graph);
void labels_free(label_list *labels);

/* ImageNet models and label files come with and without a first class, "background". Such a
 * difference is made up for. */
bool labels_fit(const label_list *labels, int64_t class_count);
const char *labels_name(const label_list *labels, int64_t class_count, int64_t index);
/* The classes that go by `name`, of which the first two are stored. A line such as "n01440764
 * tench, Tinca tinca" gives three names besides itself. Letter case and '_' for ' ' do not count.
 */
size_t labels_find(const label_list *labels, int64_t class_count, const char *name,
                   int64_t found[2]);

#endif
