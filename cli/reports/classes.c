#include "reports/classes.h"

#include "support/describe.h"
#include "support/table.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <ulna/inspect.h>

label_list classes_read_labels(ulna_graph *graph, const cli_options *options) {
    return options->labels ? labels_read(options->labels) : labels_of_model(graph);
}

int64_t classes_rows(const ulna_value *scores) {
    return scores->shape.rank >= 2 ? scores->shape.dims[0] : 1;
}

int64_t classes_count(const ulna_value *scores) {
    int64_t rows = classes_rows(scores);
    return rows > 0 && scores->type != ULNA_COMPLEX64 ? ulna_shape_count(&scores->shape) / rows : 0;
}

static _Noreturn void refuse_labels(const ulna_session *session, const label_list *labels) {
    char *outputs = text_format("%s", "");
    for (size_t i = 0; i < ulna_session_output_count(session); i++) {
        const ulna_value *output = ulna_session_output(session, i);
        text_add_item(&outputs, "'%s' is %s", output->name, describe_shape(&output->shape).text);
    }
    if (labels->first_gap)
        text_append(&outputs, "; blank lines, such as line %zu, do not count", labels->first_gap);
    fail("%s has %zu label%s, one a line, but no output has that many classes: %s",
         labels->file.path, labels->count, plural(labels->count), outputs);
}

const ulna_value *classes_find_labelled(const ulna_session *session, const label_list *labels,
                                        const cli_options *options) {
    for (size_t i = 0; i < ulna_session_output_count(session); i++) {
        const ulna_value *scores = ulna_session_output(session, i);
        if (!labels_fit(labels, classes_count(scores)))
            continue;
        if ((int64_t)labels->count > classes_count(scores))
            note_once("there is one label too many; assuming that the model lacks the first, '%s'",
                      labels->names[0]);
        return scores;
    }
    if (options->labels)
        refuse_labels(session, labels);
    return NULL;
}

const ulna_value *classes_find_scores(const ulna_session *session, const label_list *labels,
                                      const cli_options *options) {
    const ulna_value *scores = classes_find_labelled(session, labels, options);
    if (!scores)
        scores = ulna_session_output(session, 0);
    if (!scores || classes_count(scores) == 0)
        fail("the model's first output holds no scores; name one that does with --output");
    return scores;
}

static int best_first(const void *left, const void *right) {
    const scored_class *a = left;
    const scored_class *b = right;
    double a_score = isnan(a->score) ? -INFINITY : a->score;
    double b_score = isnan(b->score) ? -INFINITY : b->score;
    if (a_score != b_score)
        return a_score < b_score ? 1 : -1;
    return (a->index > b->index) - (a->index < b->index);
}

scored_class *classes_rank(const ulna_value *scores, int64_t row) {
    int64_t count = classes_count(scores);
    scored_class *classes = allocate((size_t)count, sizeof *classes);
    for (int64_t i = 0; i < count; i++)
        classes[i] = (scored_class){i, ulna_value_get(scores, row * count + i)};
    qsort(classes, (size_t)count, sizeof *classes, best_first);
    return classes;
}

static const char *name_of(const ulna_value *scores, const label_list *labels, int64_t index) {
    int64_t count = classes_count(scores);
    return labels_fit(labels, count) ? labels_name(labels, count, index) : NULL;
}

void classes_print(const ulna_value *scores, const label_list *labels, size_t top) {
    for (int64_t row = 0; row < classes_rows(scores); row++) {
        scored_class *classes = classes_rank(scores, row);
        text_table table = {.alignment = "rrl"};
        for (size_t i = 0; i < top && i < (size_t)classes_count(scores); i++) {
            const char *name = name_of(scores, labels, classes[i].index);
            table_cell(&table, "%.4f", classes[i].score);
            table_cell(&table, "%" PRId64, classes[i].index);
            table_cell(&table, "%s", name ? name : "");
        }
        if (row > 0)
            putchar('\n');
        table_print(&table);
        free(classes);
    }
}

void classes_add_json(const ulna_value *scores, const label_list *labels, size_t top,
                      cJSON *object) {
    cJSON *rows = cJSON_AddArrayToObject(object, "classes");
    for (int64_t row = 0; row < classes_rows(scores); row++) {
        scored_class *classes = classes_rank(scores, row);
        cJSON *best = cJSON_CreateArray();
        cJSON_AddItemToArray(rows, best);
        for (size_t i = 0; i < top && i < (size_t)classes_count(scores); i++) {
            cJSON *item = json_append(best);
            json_add_size(item, "index", (size_t)classes[i].index);
            json_add_text(item, "label", name_of(scores, labels, classes[i].index));
            cJSON_AddItemToObject(item, "score", json_float(classes[i].score));
        }
        free(classes);
    }
}
