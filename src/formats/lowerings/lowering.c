/* Running a lowering, and the helpers for its inputs and outputs. */
#include "formats/lowerings/lowering.h"

#include <math.h>
#include <string.h>

static bool is_wide_integer(ulna_type type) {
    return type == ULNA_INT32 || type == ULNA_INT64;
}

/* A scale on an int32 or int64 tensor means something only to biases and conversions. TFLite's
 * other kernels take such a tensor for plain integers. This does not apply to a feeder's own
 * lowerings. */
static bool must_ignore_scales(const ulna_source_op *op) {
    const ulna_tensor *first = ulna_lowering_input(op, 0);
    if (!first || !is_wide_integer(first->type))
        return false;
    bool has_scale = false;
    for (size_t i = 0; i < op->input_count; i++)
        has_scale |=
            op->inputs[i] && is_wide_integer(op->inputs[i]->type) && op->inputs[i]->quant.count > 0;
    for (size_t i = 0; i < op->output_count; i++)
        has_scale |=
            is_wide_integer(op->output_descs[i].type) && op->output_descs[i].quant.count > 0;
    const char *name = op->lowering->name;
    return has_scale && ulna_find_lowering(name, false) == op->lowering &&
           strcmp(name, "QUANTIZE") != 0 && strcmp(name, "DEQUANTIZE") != 0 &&
           strcmp(name, "TRANSPOSE_CONV") != 0;
}

static void lower_without_scales(ulna_source_op *op) {
    ulna_tensor **inputs = op->inputs;
    const ulna_tensor_desc *descs = op->output_descs;
    ulna_tensor **plain_inputs = ULNA_LOWERING_NEW(op, ulna_tensor *, op->input_count);
    ulna_tensor_desc *plain_descs = ULNA_LOWERING_NEW(op, ulna_tensor_desc, op->output_count);
    if (!plain_inputs || !plain_descs)
        return;
    for (size_t i = 0; i < op->input_count; i++) {
        bool is_wide = inputs[i] && is_wide_integer(inputs[i]->type);
        plain_inputs[i] = is_wide ? ulna_lowering_stored(op, inputs[i]) : inputs[i];
    }
    for (size_t i = 0; i < op->output_count; i++) {
        plain_descs[i] = descs[i];
        if (is_wide_integer(descs[i].type))
            plain_descs[i].quant = (ulna_quant){0};
    }
    op->inputs = plain_inputs;
    op->output_descs = plain_descs;
    if (op->b->status == ULNA_OK)
        op->lowering->lower(op);
    op->inputs = inputs;
    op->output_descs = descs;
    for (size_t i = 0; i < op->output_count; i++)
        if (op->outputs[i])
            ulna_lowering_set_moved_output(op, i, op->outputs[i]);
}

static void run_lowering(ulna_source_op *op) {
    const ulna_lowering *lowering = op->lowering;
    for (size_t i = 0; i < lowering->inputs; i++)
        if (!ulna_lowering_input(op, i))
            ulna_build_fail(op->b, ULNA_ERROR_INVALID, "input %zu is missing", i);
    if (op->output_count < lowering->outputs)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "it has %zu outputs instead of %d",
                        op->output_count, lowering->outputs);
    op->first_tensor_id = op->b->graph->tensor_count;
    if (op->b->status == ULNA_OK)
        (must_ignore_scales(op) ? lower_without_scales : lowering->lower)(op);
}

ulna_status ulna_lower_op(ulna_source_op *op) {
    ulna_options_read read = {0};
    op->options_read = &read;
    run_lowering(op);
    if (op->b->status == ULNA_OK && op->lowering->is_custom)
        ulna_refuse_unread_keys(op);
    else if (op->b->status == ULNA_OK)
        op->feeder->refuse_unread_options(op);
    op->options_read = NULL;
    return op->b->status;
}

void ulna_lower_as(ulna_source_op *op, const char *name) {
    const ulna_lowering *outer = op->lowering, *found = ulna_find_lowering(name, false);
    if (!found && !(found = ulna_find_lowering(name, true))) {
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "TFLite's %s is not supported", name);
        return;
    }
    ulna_lowering inner = *found;
    inner.is_custom = false;
    op->lowering = &inner;
    run_lowering(op);
    op->lowering = outer;
}

void *ulna_lowering_allocate(const ulna_source_op *op, size_t count, size_t size) {
    void *memory = ulna_arena_allocate(op->arena, count, size);
    return memory ? memory : ulna_build_fail(op->b, ULNA_ERROR_MEMORY, "out of memory");
}

/* Inputs */

ulna_tensor *ulna_lowering_input(const ulna_source_op *op, size_t index) {
    return index < op->input_count ? op->inputs[index] : NULL;
}

static bool is_labelled(const ulna_tensor *x, ulna_type type, const ulna_quant *quant) {
    return x->type == type && ulna_quant_equal(&x->quant, quant);
}

void ulna_lowering_update(ulna_source_op *op, size_t index, ulna_tensor *value) {
    ulna_builder *b = op->b;
    const ulna_tensor *old = ulna_lowering_input(op, index);
    if (!old || op->variables[index] == ULNA_NO_VARIABLE) {
        ulna_build_fail(b, ULNA_ERROR_INVALID, "input %zu must be a variable tensor", index);
        return;
    }
    if (value && !is_labelled(value, old->type, &old->quant))
        value = ULNA_BUILD_INTO(b, ulna_build_declare(b, old->type, &old->quant), ULNA_OP_CONVERT,
                                NULL, value);
    if (op->updates)
        op->updates[index] = value;
    else
        assign_variable(b, op->variables[index], value);
}

ulna_tensor *ulna_lowering_relabel(const ulna_source_op *op, ulna_tensor *x, ulna_type type,
                                   const ulna_quant *quant) {
    ulna_builder *b = op->b;
    if (b->status == ULNA_OK && ulna_type_bits(type) != ulna_type_bits(x->type))
        return ulna_build_fail(b, ULNA_ERROR_INVALID, "it gives %s where the model declares %s",
                               ulna_type_name(x->type), ulna_type_name(type));
    return relabel(b, x, type, quant);
}

ulna_tensor *ulna_lowering_stored(const ulna_source_op *op, ulna_tensor *x) {
    return x ? ulna_lowering_relabel(op, x, x->type, &(ulna_quant){0}) : NULL;
}

ulna_tensor *ulna_lowering_movable(const ulna_source_op *op, ulna_tensor *x) {
    return x->quant.count > 1 ? ulna_lowering_stored(op, x) : x;
}

ulna_tensor *ulna_lowering_weights(const ulna_source_op *op, const ulna_tensor *x,
                                   ulna_tensor *weights) {
    if (op->b->status != ULNA_OK || !weights || !ulna_type_is_float(x->type) ||
        weights->type != ULNA_UINT8)
        return weights;
    ulna_quant symmetric = weights->quant;
    symmetric.zero_points = ULNA_LOWERING_NEW(op, int32_t, (size_t)symmetric.count);
    if (!symmetric.zero_points)
        return NULL;
    return ulna_lowering_relabel(op, weights, ULNA_INT8, &symmetric);
}

ulna_tensor *ulna_lowering_bias(const ulna_source_op *op, const ulna_tensor *x,
                                const ulna_tensor *weights, ulna_tensor *bias) {
    /* The bias has this type, and Ulna's sums are exact in any case. */
    ULNA_DISMISS_OPTIONS(op, "quantized_bias_type");
    if (op->b->status != ULNA_OK || !bias || !ulna_type_is_integer(bias->type) ||
        x->quant.count != 1 || weights->quant.count == 0 || weights->quant.block_size)
        return bias;
    size_t count = (size_t)weights->quant.count;
    float *scales = ULNA_LOWERING_NEW(op, float, count);
    int32_t *zero_points = ULNA_LOWERING_NEW(op, int32_t, count);
    if (!scales || !zero_points)
        return NULL;

    const float rounding = 0x1p-22F; /* converters multiply in double, then round to f32 */
    bool agrees = bias->quant.count == weights->quant.count;
    for (size_t i = 0; i < count; i++) {
        scales[i] = x->quant.scales[0] * weights->quant.scales[i];
        agrees = agrees && bias->quant.zero_points[i] == 0 &&
                 fabsf(bias->quant.scales[i] - scales[i]) <= scales[i] * rounding;
    }
    ulna_quant implied = {.count = (int64_t)count, .scales = scales, .zero_points = zero_points};
    return agrees ? bias : ulna_lowering_relabel(op, bias, bias->type, &implied);
}

/* Outputs */

static const ulna_tensor_desc *output_desc(const ulna_source_op *op, size_t index) {
    if (index >= op->output_count)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "output %zu is missing", index);
    return op->b->status == ULNA_OK ? &op->output_descs[index] : NULL;
}

ulna_tensor *ulna_lowering_output(ulna_source_op *op, size_t index) {
    const ulna_tensor_desc *given = output_desc(op, index);
    if (!given)
        return NULL;
    ulna_tensor_desc desc = *given;
    desc.shape.rank = ULNA_UNKNOWN;
    op->b->status = ulna_graph_add_tensor(op->b->graph, &desc, &op->outputs[index], op->b->error);
    return op->outputs[index];
}

/* A tensor can become an output itself only if this lowering made it, and it is not the previous
 * output already. */
static bool is_unclaimed(const ulna_source_op *op, const ulna_tensor *value, size_t index) {
    return value->id >= op->first_tensor_id && (index == 0 || op->outputs[index - 1] != value);
}

void ulna_lowering_set_output(ulna_source_op *op, size_t index, ulna_tensor *value) {
    const ulna_tensor_desc *desc = output_desc(op, index);
    if (!desc)
        return;
    if (value && is_labelled(value, desc->type, &desc->quant) && is_unclaimed(op, value, index)) {
        op->outputs[index] = value;
        op->b->status = ulna_tensor_rename(value, desc->name, op->b->error);
    } else {
        ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, index), ULNA_OP_CONVERT, NULL, value);
    }
}

void ulna_lowering_set_moved_output(ulna_source_op *op, size_t index, ulna_tensor *value) {
    const ulna_tensor_desc *desc = output_desc(op, index);
    if (!desc)
        return;
    if (value->type != desc->type)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "it gives %s where the model declares %s",
                        ulna_type_name(value->type), ulna_type_name(desc->type));
    ulna_lowering_set_output(op, index, ulna_lowering_relabel(op, value, desc->type, &desc->quant));
}

void ulna_lowering_build_activated(ulna_source_op *op, ulna_op code, const void *attrs,
                                   ulna_tensor *const *inputs, size_t input_count) {
    const ulna_tensor_desc *desc = &op->output_descs[0];
    ulna_unary_attrs activation;
    bool is_activated = ulna_fused_activation(op, &activation);
    ulna_tensor *y = is_activated ? ulna_build_declare(op->b, desc->type, &desc->quant)
                                  : ulna_lowering_output(op, 0);
    ulna_build_node(op->b, code, attrs, inputs, input_count, &y, 1);
    if (is_activated)
        ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_UNARY, &activation, y);
}

void ulna_lowering_build_registered(ulna_source_op *op, const char *name) {
    ulna_builder *b = op->b;
    for (size_t i = 0; i < op->output_count; i++)
        ulna_lowering_output(op, i);
    ulna_node_desc desc = {
        .op = ULNA_OP_CUSTOM,
        .name = b->name,
        .inputs = op->inputs,
        .input_count = op->input_count,
        .outputs = op->outputs,
        .output_count = op->output_count,
        .custom_name = name,
    };
    desc.attrs = ulna_option_bytes(op, &desc.attrs_size);
    if (b->status == ULNA_OK)
        b->status = ulna_graph_insert_node(b->graph, &desc, NULL, NULL, b->error);
}
