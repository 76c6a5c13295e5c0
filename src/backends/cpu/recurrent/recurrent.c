/* RECURRENT on f32: the order of each cell's GEMMs and elementwise kernels. */
#include "backends/cpu/recurrent/recurrent.h"

#include "backends/cpu/activations.h"
#include "backends/cpu/kernels/cells.h"
#include "backends/cpu/recurrent/sequences.h"
#include "graph/element.h"
#include "graph/graph.h"

typedef struct real_layer {
    ulna_recurrence recurrence;
    const ulna_cells_kernels *kernels;
    ulna_cell cell;
} real_layer;

static void for_each_sequence(const real_layer *layer, const ulna_wave *wave,
                              ulna_cell_fn *kernel) {
    for (int64_t at = 0; at < wave->count * wave->stride; at += wave->stride)
        kernel(&layer->cell,
               &(ulna_cell_rows){(float *)(wave->fed + at), (const float *)(wave->sums + at),
                                 (float *)(wave->hidden + at), (float *)(wave->cell + at)});
}

static void advance_resetting_first(const ulna_recurrence *r, const ulna_wave *wave) {
    const real_layer *layer = (const real_layer *)r;
    const int64_t units = layer->cell.units;
    ulna_multiply_wave(wave, &r->from_hidden, wave->hidden, 0, 2 * units);
    for_each_sequence(layer, wave, layer->kernels->reset);
    ulna_multiply_wave(wave, &r->from_hidden, wave->cell, 2 * units, 3 * units);
    for_each_sequence(layer, wave, layer->kernels->gru);
}

static void advance(const ulna_recurrence *r, const ulna_wave *wave) {
    const real_layer *layer = (const real_layer *)r;
    const ulna_cells_kernels *kernels = layer->kernels;
    ulna_multiply_wave(wave, &r->from_hidden, wave->hidden, 0, r->from_hidden.panels.columns);
    for_each_sequence(layer, wave,
                      r->kind == ULNA_CELL_LSTM  ? kernels->lstm
                      : r->kind == ULNA_CELL_GRU ? kernels->gru
                                                 : kernels->rnn);
    if (r->projection.panels.memory) {
        ulna_multiply_wave(wave, &r->projection, wave->hidden, 0, layer->cell.outputs);
        for_each_sequence(layer, wave, kernels->project);
    }
}

static bool has_kernels(const ulna_node *node) {
    const ulna_recurrent_attrs *attrs = node->attrs;
    const ulna_tensor *const operands[] = {node->inputs[ULNA_RECURRENT_X],
                                           node->inputs[ULNA_RECURRENT_HIDDEN],
                                           node->inputs[ULNA_RECURRENT_CELL]};
    for (size_t i = 0; i < ULNA_COUNT_OF(operands); i++)
        if ((operands[i] && operands[i]->type != ULNA_FLOAT32) ||
            (i < node->output_count && node->outputs[i]->type != ULNA_FLOAT32))
            return false;
    return ulna_has_constant_weights(node) &&
           ulna_is_activation(attrs->candidate_activation.kind) &&
           (attrs->kind == ULNA_CELL_RNN || ulna_is_activation(attrs->gate_activation.kind)) &&
           (attrs->kind != ULNA_CELL_LSTM || ulna_is_activation(attrs->output_activation.kind));
}

/* Reads an optional constant into the start of `floats`. */
static const float *read_floats(const ulna_tensor *tensor, float *floats) {
    if (!tensor)
        return NULL;
    const ulna_value value = ulna_tensor_value(tensor);
    for (int64_t i = 0, count = ulna_shape_count(&value.shape); i < count; i++)
        floats[i] = (float)ulna_value_get(&value, i);
    return floats;
}

ulna_status ulna_cpu_match_recurrent(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (!has_kernels(node))
        return ULNA_OK;
    const ulna_recurrent_attrs *attrs = node->attrs;
    ulna_tensor *const *in = node->inputs;
    const int64_t *dims = in[ULNA_RECURRENT_RECURRENT_WEIGHTS]->shape.dims;
    const int64_t units = dims[0] / ulna_gate_count(attrs->kind), outputs = dims[1];
    const int64_t length = ulna_max(ULNA_LSTM_GATES * units, outputs) + ULNA_MAX_PANEL_COLUMNS;
    real_layer *layer = ulna_cpu_allocate(compiler, sizeof *layer);
    float *floats = ulna_cpu_allocate(compiler, 4 * (size_t)length * sizeof(float));
    if (!layer || !floats)
        return ulna_out_of_memory(compiler->error);

    read_floats(in[ULNA_RECURRENT_BIAS], floats);
    read_floats(in[ULNA_RECURRENT_PROJECTION_BIAS], floats + length);
    const bool resets_first = attrs->kind == ULNA_CELL_GRU && !attrs->linear_before_reset;
    *layer = (real_layer){
        .recurrence = {.node = node,
                       .kind = attrs->kind,
                       .batch_major = attrs->batch_major,
                       .reverse = attrs->reverse,
                       .advance = resets_first ? advance_resetting_first : advance},
        .kernels = compiler->cpu->kernels.cells,
        .cell = {.attrs = attrs,
                 .units = units,
                 .outputs = outputs,
                 .bias = floats,
                 .projection_bias = floats + length,
                 .peepholes = read_floats(in[ULNA_RECURRENT_PEEPHOLES], floats + 2 * length),
                 .norm_scales = read_floats(in[ULNA_RECURRENT_NORM_SCALES], floats + 3 * length)},
    };
    static const char *const names[] = {
        [ULNA_CELL_RNN] = "rnn", [ULNA_CELL_GRU] = "gru", [ULNA_CELL_LSTM] = "lstm"};
    const ulna_gate_input input = {.type = ULNA_FLOAT32, .dynamic_range = attrs->dynamic_range};
    return ulna_add_recurrence(compiler, &layer->recurrence, names[attrs->kind],
                               (ulna_gate_input[]){input, input, input});
}
