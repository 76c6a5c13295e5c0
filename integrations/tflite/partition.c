/* Recording a partition's nodes, inputs and outputs, while TFLite still lets a delegate see
 * them. */
#include "tflite/partition.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "tflite/tensors.h"

typedef struct tensor_note {
    const tfl_node_view *decoder; /* the node that decodes it from a constant */
    bool is_available;
} tensor_note;

/* Weights that are stored sparse or in float16 are decoded by nodes, which TFLite gathers in the
 * first partition. A later one repeats those nodes, so that its weights are constants too. */
static bool find_decoders(tfl_partition *p, tensor_note *notes, int node_count) {
    for (int i = 0; i < node_count; i++) {
        tfl_node_view node;
        if (!p->host.node(p->host.context, i, &node))
            return false;
        if ((node.code != TFL_DEQUANTIZE && node.code != TFL_DENSIFY) || node.inputs.count != 1 ||
            node.outputs.count != 1 || node.inputs.items[0] < 0 || node.outputs.items[0] < 0)
            continue;
        tfl_tensor_view source = tfl_tensor_at(p, node.inputs.items[0]);
        tensor_note *result = &notes[node.outputs.items[0]];
        bool is_constant = tfl_is_constant(&source) && source.quantization.type <= TFL_AFFINE;
        if ((is_constant || notes[node.inputs.items[0]].decoder) &&
            !(result->decoder = ulna_arena_copy(&p->arena, &node, 1, sizeof node)))
            return false;
    }
    return true;
}

static bool add_node(tfl_partition *p, tensor_note *notes, const tfl_node_view *node);

static bool provide(tfl_partition *p, tensor_note *notes, int index) {
    if (index == TFL_NO_TENSOR || notes[index].is_available)
        return true;
    notes[index].is_available = true;
    if (notes[index].decoder)
        return add_node(p, notes, notes[index].decoder);
    tfl_tensor_view view = tfl_tensor_at(p, index);
    tfl_port port = {.tensor = index};
    if (view.is_variable && !ULNA_APPEND(&p->arena, p->outputs, p->output_count, port))
        return false;
    return view.allocation == TFL_READ_ONLY ||
           ULNA_APPEND(&p->arena, p->inputs, p->input_count, port);
}

static bool add_node(tfl_partition *p, tensor_note *notes, const tfl_node_view *node) {
    for (size_t i = 0; i < node->inputs.count; i++)
        if (!provide(p, notes, node->inputs.items[i]))
            return false;
    for (size_t i = 0; i < node->outputs.count; i++)
        notes[node->outputs.items[i]].is_available = true;
    return ULNA_APPEND(&p->arena, p->nodes, p->node_count, *node);
}

static bool survey(tfl_partition *p, tensor_note *notes, tfl_list nodes, tfl_list outputs) {
    int64_t last = 0;
    for (size_t i = 0; i < nodes.count; i++)
        last = ulna_max(last, nodes.items[i]);
    if (!find_decoders(p, notes, (int)last))
        return false;
    for (size_t i = 0; i < nodes.count; i++) {
        tfl_node_view node;
        if (!p->host.node(p->host.context, nodes.items[i], &node) || !add_node(p, notes, &node))
            return false;
    }
    for (size_t i = 0; i < outputs.count; i++) {
        tfl_port port = {.tensor = outputs.items[i]};
        if (!ULNA_APPEND(&p->arena, p->outputs, p->output_count, port))
            return false;
    }
    return true;
}

tfl_partition *tfl_partition_create(const tfl_host *host, tfl_settings *settings,
                                    const tfl_ints *nodes, const tfl_ints *outputs) {
    tfl_partition *p = calloc(1, sizeof *p);
    tensor_note *notes = calloc(host->tensor_count(host->context), sizeof *notes);
    if (p)
        *p = (tfl_partition){*host, .settings = settings};
    bool is_made = p && notes && survey(p, notes, tfl_list_of(nodes), tfl_list_of(outputs));
    free(notes);
    if (is_made)
        return p;
    host->report(host->context, "out of memory");
    tfl_partition_release(p);
    return NULL;
}

void tfl_partition_release(tfl_partition *p) {
    if (!p)
        return;
    ulna_session_release(p->session);
    ulna_arena_release(&p->arena);
    free(p);
}
