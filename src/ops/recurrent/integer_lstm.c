/* INTEGER_LSTM: int8 matmuls, with int16 gates and cell. */
#include "ops/recurrent/integer_lstm.h"

#include <string.h>

#include "ops/recurrent/curves.h"
#include "ops/support/copy.h"
#include "ops/support/types.h"

/* The longest dot product that cannot overflow an int32. */
#define MAX_DEPTH 65536
/* Vectors are padded to a multiple of this. */
#define DOT_BLOCK 16
_Static_assert(DOT_BLOCK % CURVE_LANES == 0, "the gates' functions take whole blocks");

typedef struct matrix {
    const int8_t *weights;
    const int32_t *bias; /* may be NULL */
    const ulna_multiplier *multipliers;
    int64_t rows, depth;
} matrix;

typedef struct lstm {
    const ulna_value *const *inputs;
    const ulna_integer_lstm_attrs *attrs;
    int64_t units;
    matrix from_x, from_hidden, projection;
    ulna_lstm_factors factors;

    int16_t *gates; /* one run of `gate_stride` for each */
    int64_t gate_stride;
    int16_t *centred; /* the vector that a matrix multiplies, less its zero point */
    int16_t *cell;
    int8_t *hidden;
} lstm;

static ulna_status check_form(const ulna_tensor *tensor, const char *what, ulna_type type,
                              bool is_weights, ulna_error *error) {
    if (!tensor)
        return ULNA_OK;
    const ulna_quant *quant = &tensor->quant;
    bool is_per_row = is_weights && quant->count > 1 && quant->axis == 0 && quant->block_size == 0;
    if (tensor->type != type || (quant->count != 1 && !is_per_row))
        return ulna_refuse(error, "%s must be %s, quantized per tensor%s", what,
                           ulna_type_name(type), is_weights ? " or per row" : "");
    for (int64_t i = 0; (is_weights || type == ULNA_INT16) && i < quant->count; i++)
        if (quant->zero_points[i] != 0)
            return ulna_refuse(error, "%s must have a zero point of 0", what);
    return ULNA_OK;
}

static ulna_status check_operands(ulna_tensor *const *inputs, ulna_error *error) {
    static const struct {
        const char *name;
        int slot;
        ulna_type type;
        bool is_weights;
    } forms[] = {
        {"the input", ULNA_RECURRENT_X, ULNA_INT8, false},
        {"the weights", ULNA_RECURRENT_WEIGHTS, ULNA_INT8, true},
        {"the recurrent weights", ULNA_RECURRENT_RECURRENT_WEIGHTS, ULNA_INT8, true},
        {"the hidden state", ULNA_RECURRENT_HIDDEN, ULNA_INT8, false},
        {"the cell state", ULNA_RECURRENT_CELL, ULNA_INT16, false},
        {"the peepholes", ULNA_RECURRENT_PEEPHOLES, ULNA_INT16, true},
        {"the normalization's scales", ULNA_RECURRENT_NORM_SCALES, ULNA_INT16, true},
        {"the projection", ULNA_RECURRENT_PROJECTION, ULNA_INT8, true},
    };
    for (size_t i = 0; i < ULNA_COUNT_OF(forms); i++)
        ULNA_TRY(check_form(inputs[forms[i].slot], forms[i].name, forms[i].type,
                            forms[i].is_weights, error));
    const ulna_tensor *projection_bias = inputs[ULNA_RECURRENT_PROJECTION_BIAS];
    if (inputs[ULNA_RECURRENT_BIAS]->type != ULNA_INT32 ||
        (projection_bias && projection_bias->type != ULNA_INT32))
        return ulna_refuse(error, "the biases must be int32");
    return ULNA_OK;
}

static ulna_status check(const ulna_node *node, ulna_error *error) {
    const ulna_integer_lstm_attrs *attrs = node->attrs;
    ULNA_TRY(check_operands(node->inputs, error));
    const ulna_tensor *cell = node->inputs[ULNA_RECURRENT_CELL];
    if (ulna_lstm_cell_integer_bits(&cell->quant) < 0)
        return ulna_refuse(error, "the cell's scale %g is not a power of two from 2^-15 to 2^-9",
                           cell->quant.scales[0]);
    for (int gate = attrs->input_from_forget ? 1 : 0; gate < ULNA_LSTM_GATES; gate++)
        if (node->inputs[ULNA_RECURRENT_NORM_SCALES] && !(attrs->gate_scales[gate] > 0))
            return ulna_refuse(error, "the scale of gate %d must be above zero", gate);
    if (!(attrs->product_scale > 0) || attrs->product_zero_point < INT8_MIN ||
        attrs->product_zero_point > -INT8_MIN)
        return ulna_refuse(error, "the gated output cannot have scale %g and zero point %d",
                           attrs->product_scale, attrs->product_zero_point);
    for (size_t i = 0; i < node->output_count; i++)
        ULNA_TRY(ulna_settle_moved(node->outputs[i],
                                   i == 2 ? cell : node->inputs[ULNA_RECURRENT_HIDDEN], error));
    return ULNA_OK;
}

static int64_t vector_stride(const ulna_recurrent_layer *layer) {
    return ulna_round_up(
        ulna_max(ulna_max(layer->inputs, 1), ulna_max(layer->units, layer->outputs)), DOT_BLOCK);
}

static ulna_status infer(ulna_call *call) {
    const ulna_integer_lstm_attrs *attrs = call->attrs;
    ULNA_TRY(ulna_recurrent_infer(call, ULNA_CELL_LSTM, attrs->batch_major));
    ulna_recurrent_layer layer = ulna_recurrent_measure(call, ULNA_CELL_LSTM, attrs->batch_major);
    if (layer.inputs > MAX_DEPTH || layer.units > MAX_DEPTH || layer.outputs > MAX_DEPTH)
        return ulna_fail(call->error, ULNA_ERROR_UNSUPPORTED,
                         "has more than %d inputs, units or outputs", MAX_DEPTH);
    /* The scratch memory that set_up() divides. */
    return ulna_reserve_scratch(call, vector_stride(&layer),
                                9 * sizeof(ulna_multiplier) + 7 * sizeof(int16_t));
}

static matrix matrix_of(const ulna_value *weights, const ulna_value *bias,
                        const ulna_multiplier *multipliers) {
    if (!weights)
        return (matrix){0};
    return (matrix){weights->data, bias ? bias->data : NULL, multipliers, weights->shape.dims[0],
                    weights->shape.dims[1]};
}

static lstm set_up(const ulna_call *call, const ulna_recurrent_layer *layer) {
    const ulna_value *const *in = call->inputs;
    const ulna_value *bias = in[ULNA_RECURRENT_NORM_SCALES] ? NULL : in[ULNA_RECURRENT_BIAS];
    int64_t stride = vector_stride(layer);
    ulna_multiplier *multipliers = call->scratch;
    int16_t *vectors = (int16_t *)(multipliers + 9 * stride);
    memset(vectors, 0, (size_t)(7 * stride) * sizeof(int16_t));
    const ulna_lstm_factors factors = ulna_lstm_factors_of(in, call->attrs, multipliers);
    return (lstm){
        .inputs = in,
        .attrs = call->attrs,
        .units = layer->units,
        .from_x = matrix_of(in[ULNA_RECURRENT_WEIGHTS], bias, factors.from_x),
        .from_hidden = matrix_of(in[ULNA_RECURRENT_RECURRENT_WEIGHTS], NULL, factors.from_hidden),
        .projection = matrix_of(in[ULNA_RECURRENT_PROJECTION], in[ULNA_RECURRENT_PROJECTION_BIAS],
                                factors.projection),
        .factors = factors,
        .gates = vectors,
        .gate_stride = stride,
        .centred = vectors + 4 * stride,
        .cell = vectors + 5 * stride,
        .hidden = (int8_t *)(vectors + 6 * stride),
    };
}

/* One timestep */

static void centre(const lstm *l, const int8_t *vector, int64_t count, int32_t zero_point) {
    for (int64_t i = 0; i < count; i++)
        l->centred[i] = (int16_t)(vector[i] - zero_point);
    for (int64_t i = count; i % DOT_BLOCK != 0; i++)
        l->centred[i] = 0;
}

/* A loop of fixed length is one that compilers reliably vectorize. */
static inline int32_t dot_block(const int8_t *weights, const int16_t *centred) {
    int32_t sum = 0;
    for (int i = 0; i < DOT_BLOCK; i++)
        sum += (int16_t)weights[i] * centred[i];
    return sum;
}

/* A row of a matrix times the centred vector, in LSBs of the result. The row's last block may reach
 * into the rows after it, where it meets the vector's padding of zeros. */
static inline int64_t dot_row(const matrix *m, const int16_t *centred, int64_t row) {
    const int8_t *weights = m->weights + row * m->depth;
    int64_t room = (m->rows - row) * m->depth, i = 0;
    int32_t sum = 0;
    for (; i < m->depth && i + DOT_BLOCK <= room; i += DOT_BLOCK)
        sum += dot_block(weights + i, centred + i);
    for (; i < m->depth; i++)
        sum += weights[i] * centred[i];
    if (m->bias)
        sum = (int32_t)((uint32_t)sum + (uint32_t)m->bias[row]);
    return ulna_scale(sum, m->multipliers[row]);
}

static int16_t *gate_sums(const lstm *l, int gate) {
    return l->gates + gate * l->gate_stride;
}

static void add_to_gates(const lstm *l, const matrix *m, const int8_t *vector, int slot) {
    centre(l, vector, m->depth, l->inputs[slot]->quant.zero_points[0]);
    for (int gate = l->attrs->input_from_forget ? 1 : 0; gate < ULNA_LSTM_GATES; gate++) {
        int16_t *sums = gate_sums(l, gate);
        for (int64_t i = 0; i < l->units; i++)
            sums[i] = ulna_saturate_16(sums[i] + dot_row(m, l->centred, gate * l->units + i));
    }
}

static const int16_t *activate_gate(const lstm *l, int gate) {
    const ulna_value *peepholes = l->inputs[ULNA_RECURRENT_PEEPHOLES];
    int16_t *sums = gate_sums(l, gate);
    if (peepholes && gate != ULNA_GATE_CANDIDATE) {
        int row = ulna_peephole_row(gate);
        const int16_t *weights = (const int16_t *)peepholes->data + row * l->units;
        for (int64_t i = 0; i < l->units; i++)
            sums[i] = ulna_saturate_16(
                sums[i] + ulna_scale(weights[i] * l->cell[i], l->factors.peepholes[row]));
    }
    const ulna_value *scales = l->inputs[ULNA_RECURRENT_NORM_SCALES];
    const int32_t *bias = l->inputs[ULNA_RECURRENT_BIAS]->data;
    if (scales && l->units > 0)
        ulna_lstm_normalize(&l->factors, gate, sums,
                            (const int16_t *)scales->data + gate * l->units, bias + gate * l->units,
                            l->units);
    if (gate == ULNA_GATE_CANDIDATE)
        fixed_tanh(sums, sums, l->units, 3);
    else
        fixed_sigmoid(sums, sums, l->units);
    return sums;
}

static int64_t clip(int64_t x, int64_t bound) {
    return bound > 0 ? ulna_clamp(x, -bound, bound) : x;
}

static void update_cell(const lstm *l) {
    const int16_t *input = l->attrs->input_from_forget ? NULL : activate_gate(l, ULNA_GATE_INPUT);
    const int16_t *forget = activate_gate(l, ULNA_GATE_FORGET);
    const int16_t *candidate = activate_gate(l, ULNA_GATE_CANDIDATE);
    for (int64_t i = 0; i < l->units; i++) {
        int64_t share = input ? input[i] : INT16_MAX - forget[i];
        int64_t kept = ulna_shift_rounding((int64_t)forget[i] * l->cell[i], 15);
        int64_t added =
            ulna_shift_rounding(share * candidate[i], 15 + l->factors.cell_integer_bits);
        l->cell[i] = ulna_saturate_16(clip(kept + added, l->factors.cell_bound));
    }
}

static int8_t saturate_8(int64_t x) {
    return (int8_t)ulna_clamp(x, INT8_MIN, INT8_MAX);
}

static void update_hidden(const lstm *l) {
    const int16_t *output = activate_gate(l, ULNA_GATE_OUTPUT);
    int16_t *squashed = gate_sums(l, ULNA_GATE_CANDIDATE);
    fixed_tanh(squashed, l->cell, l->units, l->factors.cell_integer_bits);
    int32_t zero_point = l->attrs->product_zero_point;
    for (int64_t i = 0; i < l->units; i++)
        l->hidden[i] =
            saturate_8(ulna_scale(output[i] * squashed[i], l->factors.product) + zero_point);
    if (!l->inputs[ULNA_RECURRENT_PROJECTION])
        return;
    centre(l, l->hidden, l->units, zero_point);
    zero_point = l->inputs[ULNA_RECURRENT_HIDDEN]->quant.zero_points[0];
    for (int64_t i = 0; i < l->projection.rows; i++)
        l->hidden[i] = saturate_8(
            clip(dot_row(&l->projection, l->centred, i) + zero_point, l->factors.projection_bound));
}

static void run_timestep(const lstm *l, const int8_t *x) {
    memset(l->gates, 0, (size_t)(ULNA_LSTM_GATES * l->gate_stride) * sizeof(int16_t));
    add_to_gates(l, &l->from_x, x, ULNA_RECURRENT_X);
    add_to_gates(l, &l->from_hidden, l->hidden, ULNA_RECURRENT_HIDDEN);
    update_cell(l);
    update_hidden(l);
}

static void load_row(void *row, const ulna_value *from, int64_t index) {
    size_t size = ulna_type_bytes(from->type, ulna_shape_last(&from->shape));
    if (size > 0)
        memcpy(row, (const char *)from->data + (size_t)index * size, size);
}

static void store_row(const ulna_value *to, int64_t index, const void *row) {
    size_t size = ulna_type_bytes(to->type, ulna_shape_last(&to->shape));
    if (size > 0)
        memcpy((char *)to->data + (size_t)index * size, row, size);
}

static ulna_status run(ulna_call *call) {
    const ulna_integer_lstm_attrs *attrs = call->attrs;
    ulna_recurrent_layer layer = ulna_recurrent_measure(call, ULNA_CELL_LSTM, attrs->batch_major);
    const lstm l = set_up(call, &layer);
    const int8_t *x = call->inputs[ULNA_RECURRENT_X]->data;
    for (int64_t sequence = 0; sequence < layer.batch; sequence++) {
        int64_t length;
        ULNA_TRY(ulna_recurrent_length(call->inputs[ULNA_RECURRENT_LENGTHS], &layer, sequence,
                                       &length, call->error));
        load_row(l.hidden, call->inputs[ULNA_RECURRENT_HIDDEN], sequence);
        load_row(l.cell, call->inputs[ULNA_RECURRENT_CELL], sequence);
        for (int64_t t = 0; t < layer.timesteps && !ulna_is_interrupted(call->interruption); t++) {
            int64_t row = ulna_recurrent_row(&layer, sequence, t);
            if (t < length) {
                run_timestep(&l, x + row * layer.inputs);
                store_row(call->outputs[0], row, l.hidden);
            } else {
                ulna_fill_elements(call->outputs[0], row * layer.outputs, layer.outputs, NULL);
            }
        }
        if (call->output_count > 1)
            store_row(call->outputs[1], sequence, l.hidden);
        if (call->output_count > 2)
            store_row(call->outputs[2], sequence, l.cell);
    }
    return ULNA_OK;
}

static double operations(const ulna_call *call) {
    const ulna_integer_lstm_attrs *attrs = call->attrs;
    return ulna_recurrent_operations(call, ULNA_CELL_LSTM, attrs->batch_major);
}

static const ulna_attr_info attributes[] = {
    ULNA_BOOL_ATTR(ulna_integer_lstm_attrs, batch_major),
    ULNA_BOOL_ATTR(ulna_integer_lstm_attrs, input_from_forget),
    ULNA_FLOAT_ATTR(ulna_integer_lstm_attrs, gate_scales),
    ULNA_FLOAT_ATTR(ulna_integer_lstm_attrs, product_scale),
    ULNA_INT_ATTR(ulna_integer_lstm_attrs, product_zero_point),
    ULNA_FLOAT_ATTR(ulna_integer_lstm_attrs, cell_clip),
    ULNA_FLOAT_ATTR(ulna_integer_lstm_attrs, projection_clip),
    {0},
};

const ulna_op_def ulna_integer_lstm_op = {
    .op = ULNA_OP_INTEGER_LSTM,
    .name = "integer_lstm",
    .min_inputs = 6,
    .max_inputs = 11,
    .min_outputs = 1,
    .max_outputs = 3,
    .attrs = attributes,
    .attrs_size = sizeof(ulna_integer_lstm_attrs),
    .check = check,
    .infer = infer,
    .run = run,
    .operations = operations,
};
