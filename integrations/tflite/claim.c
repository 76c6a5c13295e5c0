/* A node is claimed if it can be lowered, so TFLite's whole execution plan is lowered once, as a
 * trial. */
#include "tflite/claim.h"

#include <stdlib.h>
#include <string.h>

#include "base/name_map.h"
#include "tflite/translation.h"

typedef struct trial {
    tfl_translation translation;
    const tfl_settings *settings;
    bool *is_computed;       /* by tensor */
    ulna_name_map operators; /* those that a warning has named */
} trial;

/* A tensor that TFLite computes has the shape that the file claims, in which rank 0 may mean any
 * rank. */
static ulna_status add_inputs(trial *run, const tfl_node_view *node, ulna_error *error) {
    tfl_translation *t = &run->translation;
    for (size_t i = 0; i < node->inputs.count; i++) {
        int index = node->inputs.items[i];
        if (index == TFL_NO_TENSOR || t->values[index])
            continue;
        tfl_tensor_view view = t->host->tensor(t->host->context, index);
        if (run->is_computed[index] && view.shape.rank == 0)
            view.shape.rank = ULNA_UNKNOWN;
        if (view.allocation != TFL_READ_ONLY)
            ULNA_TRY(tfl_add_input(t, index, &view.shape, error));
    }
    return ULNA_OK;
}

static ulna_status try_node(trial *run, const tfl_node_view *node, ulna_error *error) {
    tfl_translation *t = &run->translation;
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i] != TFL_NO_TENSOR)
            run->is_computed[node->outputs.items[i]] = true;
    ULNA_TRY(add_inputs(run, node, error));
    ULNA_TRY(tfl_translate(t, node, error));
    for (size_t i = 0; i < node->outputs.count && !t->host->make_dynamic; i++)
        if (!ulna_shape_is_known(&t->values[node->outputs.items[i]]->shape))
            return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                             "its shape depends on data, which this TFLite forbids a delegate");
    return ULNA_OK;
}

/* The first node of each operator is worth a warning. */
static void explain(trial *run, const tfl_node_view *node, const ulna_error *reason) {
    const char *name = tfl_operator_name(node);
    bool is_first = !ulna_name_map_get(&run->operators, name, strlen(name));
    ulna_name_map_set(&run->operators, &run->translation.arena, name, strlen(name), run);
    tfl_log(run->settings, is_first ? ULNA_LOG_WARNING : ULNA_LOG_INFO, "left to TFLite: %s",
            reason->message);
}

static ulna_status choose(trial *run, const tfl_ints *execution_plan, tfl_ints *claimed,
                          ulna_error *error) {
    const tfl_host *host = run->translation.host;
    run->is_computed = ULNA_NEW(&run->translation.arena, bool, host->tensor_count(host->context));
    if (!run->is_computed || !claimed)
        return ulna_out_of_memory(error);
    for (int i = 0; i < execution_plan->size; i++) {
        tfl_node_view node;
        if (!host->node(host->context, execution_plan->data[i], &node))
            return ulna_fail(error, ULNA_ERROR_INVALID, "TFLite has no node %d",
                             execution_plan->data[i]);
        if (node.code == TFL_DELEGATE)
            continue;
        ulna_status status = try_node(run, &node, error);
        if (status == ULNA_OK) {
            claimed->data[claimed->size++] = node.index;
            continue;
        }
        ulna_error_prefix(error, "node %d (%s)", node.index, tfl_operator_name(&node));
        if (run->settings->forbids_fallback || status == ULNA_ERROR_MEMORY)
            return status;
        explain(run, &node, error);
    }
    tfl_log(run->settings, ULNA_LOG_INFO, "took %d of %d nodes", claimed->size,
            execution_plan->size);
    return ULNA_OK;
}

tfl_ints *tfl_claim(const tfl_host *host, const tfl_settings *settings,
                    const tfl_ints *execution_plan) {
    ulna_error error;
    trial run = {.settings = settings};
    tfl_ints *claimed = calloc(1, sizeof *claimed + (size_t)execution_plan->size * sizeof(int));
    ulna_status status =
        tfl_open_translation(&run.translation, host, settings->compiling.runtime, &error);
    if (status == ULNA_OK)
        status = choose(&run, execution_plan, claimed, &error);
    tfl_close_translation(&run.translation);
    if (tfl_report(host, status, &error) == TFL_OK)
        return claimed;
    free(claimed);
    return NULL;
}
