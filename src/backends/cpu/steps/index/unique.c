/* UNIQUE of a vector, by a radix sort that gathers equal elements into runs. */
#include "ops/index/unique.h"
#include "backends/cpu/codings.h"
#include "backends/cpu/steps/index/elements.h"
#include "backends/cpu/steps/steps.h"
#include "ops/support/sort.h"

typedef struct finder {
    ulna_key_format keys;
    bool sorted;
} finder;

static ulna_status reshape(ulna_step_call *call) {
    const size_t count = (size_t)ulna_shape_count(&call->inputs[0]->shape);
    return ulna_checked_multiply(count, 2 * sizeof(ulna_keyed), &call->scratch_size)
               ? ULNA_OK
               : ulna_out_of_memory(call->error);
}

static void report(const ulna_step_call *call, size_t output, int64_t entry, int64_t index) {
    if (output < call->output_count)
        ulna_store_index(ulna_index_list_of(call->outputs[output]), entry, index);
}

/* Reports the run that starts at `first` as distinct value number `found`, and gives its length. */
static int64_t report_run(const ulna_step_call *call, const ulna_keyed *first,
                          const ulna_keyed *end, int64_t found) {
    const int size = ((const finder *)call->compiled)->keys.size;
    const ulna_keyed *item = first;
    for (; item < end && item->key == first->key; item++)
        report(call, ULNA_UNIQUE_INVERSE, item->index, found);
    ulna_copy_element((char *)call->outputs[ULNA_UNIQUE_VALUES]->data + found * size,
                      (const char *)call->inputs[0]->data + first->index * size, size);
    report(call, ULNA_UNIQUE_FIRST_INDICES, found, first->index);
    report(call, ULNA_UNIQUE_COUNTS, found, item - first);
    return item - first;
}

static ulna_status run(ulna_step_call *call) {
    const finder f = *(const finder *)call->compiled;
    const char *x = call->inputs[0]->data;
    const int64_t count = ulna_shape_count(&call->inputs[0]->shape);
    ulna_keyed *items = call->scratch, *spare = items + count;
    for (int64_t i = 0; i < count; i++)
        items[i] = (ulna_keyed){
            ulna_key_of(f.keys, x + i * f.keys.size, f.keys.size, f.keys.infinity != 0), i};
    ulna_sort_keyed(&items, &spare, count);
    if (f.sorted) {
        for (int64_t rank = 0, found = 0; rank < count; found++)
            rank += report_run(call, items + rank, items + count, found);
        return ULNA_OK;
    }
    /* Each run is led by the element that appears first. The others get no rank. */
    for (int64_t rank = 0; rank < count; rank++)
        spare[items[rank].index].index =
            rank > 0 && items[rank].key == items[rank - 1].key ? -1 : rank;
    for (int64_t i = 0, found = 0; i < count; i++)
        if (spare[i].index >= 0)
            report_run(call, items + spare[i].index, items + count, found++);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_unique(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_tensor *x = node->inputs[0];
    if (x->shape.rank != 1 || !ulna_has_keys(x->type, &x->quant) ||
        !ulna_codings_match(x, node->outputs[ULNA_UNIQUE_VALUES]))
        return ULNA_OK;
    finder f = {ulna_key_format_of(x->type, false),
                ((const ulna_unique_attrs *)node->attrs)->sorted};
    ulna_step_desc step = {.kernel = "unique", .reshape = reshape, .run = run};
    return ulna_cpu_add_node_step(compiler, node, step, &f, sizeof f);
}
