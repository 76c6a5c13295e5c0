/* INTEGER_LSTM: the order of its GEMMs and elementwise kernels. */
#include <string.h>

#include "backends/cpu/kernels/integer_cells.h"
#include "backends/cpu/recurrent/recurrent.h"
#include "backends/cpu/recurrent/sequences.h"
#include "graph/graph.h"

enum {
    SLOT_COUNT = ULNA_RECURRENT_PROJECTION_BIAS + 1,
    SPARE_SIZE = 2 * ULNA_MAX_VECTOR_SIZE, /* that the kernels may read beyond an array */
};

typedef struct integer_layer {
    ulna_recurrence recurrence;
    const ulna_integer_cells_kernels *kernels;
    ulna_integer_cell cell;
} integer_layer;

static void for_each_sequence(const integer_layer *layer, const ulna_wave *wave,
                              ulna_integer_cell_fn *kernel) {
    for (int64_t at = 0; at < wave->count * wave->stride; at += wave->stride)
        kernel(&layer->cell, &(ulna_integer_cell_rows){.fed = (const int32_t *)(wave->fed + at),
                                                       .sums = (const int32_t *)(wave->sums + at),
                                                       .hidden = (int8_t *)wave->hidden + at,
                                                       .cell = (int16_t *)(wave->cell + at),
                                                       .gates = (int16_t *)wave->spare});
}

static void advance(const ulna_recurrence *r, const ulna_wave *wave) {
    const integer_layer *layer = (const integer_layer *)r;
    ulna_multiply_wave(wave, &r->from_hidden, wave->hidden, 0, r->from_hidden.panels.columns);
    for_each_sequence(layer, wave, layer->kernels->lstm);
    if (r->projection.panels.memory) {
        ulna_multiply_wave(wave, &r->projection, wave->hidden, 0, layer->cell.outputs);
        for_each_sequence(layer, wave, layer->kernels->project);
    }
}

/* Zeroed memory, handed out in pieces that have vectors to spare. */
typedef struct store {
    const ulna_cpu_compiler *compiler;
    bool has_failed;
} store;

static void *take(store *s, size_t size) {
    void *memory = ulna_cpu_allocate(s->compiler, size + SPARE_SIZE);
    s->has_failed |= !memory;
    return memory;
}

/* NULL stays NULL. */
static const void *copy_of(store *s, const ulna_value *value) {
    void *copy = value ? take(s, value->size) : NULL;
    return copy ? memcpy(copy, value->data, value->size) : NULL;
}

static ulna_gate_scaling scaling_of(store *s, const ulna_multiplier *multipliers, int64_t count,
                                    const ulna_value *bias) {
    const size_t size = (size_t)count * sizeof(int32_t);
    int32_t *mantissas = take(s, size), *exponents = take(s, size);
    for (int64_t i = 0; mantissas && exponents && i < count; i++) {
        mantissas[i] = multipliers[i].mantissa;
        exponents[i] = multipliers[i].exponent;
    }
    return (ulna_gate_scaling){bias ? copy_of(s, bias) : take(s, size), mantissas, exponents};
}

static ulna_status describe_cell(ulna_integer_cell *cell, const ulna_cpu_compiler *compiler,
                                 const ulna_node *node) {
    ulna_value values[SLOT_COUNT];
    const ulna_value *in[SLOT_COUNT];
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (node->inputs[slot])
            values[slot] = ulna_tensor_value(node->inputs[slot]);
        in[slot] = node->inputs[slot] ? &values[slot] : NULL;
    }
    const int64_t *dims = node->inputs[ULNA_RECURRENT_RECURRENT_WEIGHTS]->shape.dims;
    const int64_t rows = dims[0], outputs = dims[1];
    store s = {.compiler = compiler};
    ulna_multiplier *multipliers = take(&s, (size_t)(2 * rows + outputs) * sizeof *multipliers);
    if (!multipliers)
        return ulna_out_of_memory(compiler->error);

    const ulna_lstm_factors factors = ulna_lstm_factors_of(in, node->attrs, multipliers);
    const ulna_value *bias = in[ULNA_RECURRENT_BIAS], *norm_scales = in[ULNA_RECURRENT_NORM_SCALES];
    *cell = (ulna_integer_cell){
        .attrs = node->attrs,
        .units = rows / ULNA_LSTM_GATES,
        .outputs = outputs,
        .factors = factors,
        .hidden_zero_point = node->inputs[ULNA_RECURRENT_HIDDEN]->quant.zero_points[0],
    };
    cell->from_x = scaling_of(&s, factors.from_x, rows, norm_scales ? NULL : bias);
    cell->from_hidden = scaling_of(&s, factors.from_hidden, rows, NULL);
    cell->projection =
        scaling_of(&s, factors.projection, outputs, in[ULNA_RECURRENT_PROJECTION_BIAS]);
    cell->peepholes = copy_of(&s, in[ULNA_RECURRENT_PEEPHOLES]);
    cell->norm_scales = copy_of(&s, norm_scales);
    cell->norm_bias = copy_of(&s, norm_scales ? bias : NULL);
    return s.has_failed ? ulna_out_of_memory(compiler->error) : ULNA_OK;
}

ulna_status ulna_cpu_match_integer_lstm(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (!ulna_has_constant_weights(node))
        return ULNA_OK;
    const ulna_integer_lstm_attrs *attrs = node->attrs;
    integer_layer *layer = ulna_cpu_allocate(compiler, sizeof *layer);
    if (!layer)
        return ulna_out_of_memory(compiler->error);
    layer->recurrence = (ulna_recurrence){.node = node,
                                          .kind = ULNA_CELL_LSTM,
                                          .batch_major = attrs->batch_major,
                                          .advance = advance};
    layer->kernels = compiler->cpu->kernels.integer_cells;
    ULNA_TRY(describe_cell(&layer->cell, compiler, node));
    const ulna_gate_input inputs[] = {
        {.type = ULNA_INT8, .zero_point = node->inputs[ULNA_RECURRENT_X]->quant.zero_points[0]},
        {.type = ULNA_INT8, .zero_point = layer->cell.hidden_zero_point},
        {.type = ULNA_INT8, .zero_point = attrs->product_zero_point},
    };
    return ulna_add_recurrence(compiler, &layer->recurrence, "integer_lstm", inputs);
}
