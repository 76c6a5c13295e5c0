#include "backends/cpu/gemm/layer.h"

#include <math.h>

#include "backends/cpu/codings.h"
#include "backends/cpu/rescaling.h"
#include "graph/element.h"
#include "graph/graph.h"
#include "ops/support/magnitudes.h"
#include "ops/window/outsize.h"

enum {
    LIKELY_EXTENT = 32,       /* a guess at a dynamic dimension other than the batch */
    MAX_INT8_DEPTH = 1 << 15, /* sums of so many uncentred 8-bit products still fit an int32 */
    MIN_BF16_DEPTH = 128, /* repays converting the input and the sums, where f16 needs neither */
    /* Smaller layers do not repay the search for outliers. */
    MIN_OUTLIER_DEPTH = 32,
    MIN_OUTLIER_COLUMNS = 64,
    MAX_SMALL_ZERO_POINT = 16, /* above the type's lowest value: so low a one tells of a ReLU */
};

static bool is_real(const ulna_tensor *tensor) {
    return tensor->type == ULNA_FLOAT32 || tensor->type == ULNA_FLOAT16;
}

static bool is_quantized(const ulna_tensor *tensor) {
    return tensor->quant.count == 1 && ulna_holds_reals(tensor) &&
           (tensor->type != ULNA_INT16 || tensor->quant.zero_points[0] == 0);
}

bool ulna_suits_gemm(const ulna_tensor *tensor) {
    return is_real(tensor) || is_quantized(tensor);
}

ulna_epilogue ulna_epilogue_into(ulna_type type, const ulna_quant *quant) {
    ulna_epilogue e = {
        .type = type, .bounds = {-INFINITY, INFINITY}, .activation = {ULNA_UNARY_LINEAR, 1, 0}};
    if (!ulna_type_is_float(type) && type != ULNA_INT32) {
        e.is_quantized = true;
        e.zero_point = (float)quant->zero_points[0];
        e.bounds.low = (float)ulna_type_min(type) - e.zero_point;
        e.bounds.high = (float)ulna_type_max(type) - e.zero_point;
    }
    return e;
}

/* The range of the input's centred values (stored - zero point). */
static ulna_bounds input_range(const ulna_layer *layer) {
    const ulna_tensor *x = layer->input;
    if (layer->dynamic_range != ULNA_DYNAMIC_NONE)
        return (ulna_bounds){-UINT8_MAX, UINT8_MAX};
    int32_t zero_point = x->quant.zero_points[0];
    return (ulna_bounds){ulna_type_min(x->type) - zero_point, ulna_type_max(x->type) - zero_point};
}

double ulna_layer_largest_sum(const ulna_layer *layer) {
    const ulna_filters *filters = &layer->filters;
    ulna_bounds x = input_range(layer);
    double largest = 0;
    for (int64_t i = 0; i < filters->groups * filters->columns; i++) {
        ulna_bounds w = ulna_filters_weigh(filters, layer->kernels.pack, i);
        largest = fmax(largest, (double)x.high * w.high + (double)x.low * w.low);
        largest = fmax(largest, -((double)x.high * w.low + (double)x.low * w.high));
    }
    return largest;
}

static bool sums_fit_int32(const ulna_layer *layer) {
    ulna_bounds x = input_range(layer);
    double depth = (double)(ulna_filters_taps(&layer->filters) * layer->filters.channels);
    return depth * (x.high - x.low) * UINT8_MAX < INT32_MAX ||
           ulna_layer_largest_sum(layer) < 0.99 * INT32_MAX;
}

/* Sums are scaled in f32. That is off by more than 1 LSB only if they can cancel a huge bias. */
static bool bias_is_too_large(const ulna_layer *layer) {
    const double safe_lsbs =
        ULNA_LARGEST_EXACT_FLOAT / 8; /* four roundings then make half an LSB */
    const ulna_tensor *x = layer->input, *y = layer->output;
    if (!layer->bias || layer->rescale || !is_quantized(x) || !is_quantized(y))
        return false;
    const double safe = safe_lsbs * y->quant.scales[0];
    const double sum_scale = x->quant.scales[0] * ulna_largest_scale(layer->weights);
    const double depth = (double)(ulna_filters_taps(&layer->filters) * layer->filters.channels);
    return depth * ulna_largest_centred_value(x) * UINT8_MAX * sum_scale > safe &&
           ulna_magnitudes_of(layer->bias).largest > safe &&
           ulna_layer_largest_sum(layer) * sum_scale > safe;
}

/* Weights with a zero point cost one more vector of columns, so the layer must have more than
 * one. */
static bool filters_suit_int8(const ulna_layer *layer) {
    const ulna_filters *filters = &layer->filters;
    return ulna_filters_fit_int8(filters) || (ulna_filters_share_zero_point(filters) &&
                                              filters->columns > layer->kernels.gemm->lanes);
}

static bool weights_fit_f16(const ulna_layer *layer) {
    const ulna_tensor *weights = layer->weights;
    if (weights->type != ULNA_FLOAT32)
        return weights->type == ULNA_FLOAT16 || ulna_fits_f16(ulna_magnitudes_of(weights).largest);
    ulna_bounds range = {0, 0};
    layer->cpu->kernels.pack->measure_range(weights->data, ulna_shape_count(&weights->shape),
                                            &range);
    return ulna_fits_f16(fmaxf(range.high, -range.low));
}

/* A tensor of float16 is leave to round, since either the model or --fast-math has put it there. */
static bool may_use_f16(const ulna_layer *layer) {
    const ulna_tensor *x = layer->input, *y = layer->node->outputs[0], *bias = layer->bias;
    const bool may_round =
        layer->cpu->fast_math || x->type == ULNA_FLOAT16 || y->type == ULNA_FLOAT16;
    return may_round && layer->cpu->kernels.gemm[ULNA_GEMM_F16] && is_real(x) && is_real(y) &&
           layer->dynamic_range == ULNA_DYNAMIC_NONE && !ulna_layer_packs_in_runs(layer) &&
           weights_fit_f16(layer) && (!bias || ulna_magnitudes_of(bias).largest <= ULNA_F16_MAX);
}

static bool prefers_bf16(const ulna_layer *layer) {
    const ulna_gemm_kernels *const *gemm = layer->cpu->kernels.gemm;
    const ulna_filters *filters = &layer->filters;
    /* With an odd number of channels, a run's last K group would take in a neighbour, and that
     * could be infinite. */
    if (!gemm[ULNA_GEMM_BF16] || !layer->cpu->fast_math || !is_real(layer->input) ||
        layer->dynamic_range != ULNA_DYNAMIC_NONE || filters->channels % 2)
        return false;
    return !layer->may_use_f16 ||
           (gemm[ULNA_GEMM_BF16]->multiply_adds > gemm[ULNA_GEMM_F16]->multiply_adds &&
            ulna_filters_taps(filters) * filters->channels >= MIN_BF16_DEPTH);
}

ulna_gemm_type ulna_layer_best_gemm_type(const ulna_layer *layer) {
    const ulna_cpu *cpu = layer->cpu;
    const ulna_filters *filters = &layer->filters;
    if (!filters->are_centred)
        return prefers_bf16(layer) ? ULNA_GEMM_BF16 : ulna_layer_plain_real_type(layer);
    bool may_use_int8 = layer->input->type != ULNA_INT16 && filters_suit_int8(layer) &&
                        ulna_filters_taps(filters) * filters->channels < MAX_INT8_DEPTH;
    return may_use_int8 && cpu->kernels.gemm[ULNA_GEMM_INT8] ? ULNA_GEMM_INT8 : ULNA_GEMM_INT16;
}

static void convert_input_to(ulna_layer *layer, ulna_gemm_type gemm_type) {
    const ulna_tensor *x = layer->input;
    layer->epilogue.sums_are_integers = ulna_sums_are_integers(gemm_type);
    layer->has_long_sums = false;
    layer->conversion = (ulna_conversion){.type = layer->source->type, .gemm_type = gemm_type};
    if (!is_real(x))
        layer->conversion.zero_point = gemm_type == ULNA_GEMM_INT8
                                           ? ULNA_LEFT_8BIT_MIN - (int32_t)ulna_type_min(x->type)
                                           : layer->zero_point;
}

void ulna_layer_use_gemm_type(ulna_layer *layer, ulna_gemm_type gemm_type) {
    layer->kernels = ulna_gemm_config_for(&layer->cpu->kernels, gemm_type);
    convert_input_to(layer, gemm_type);
}

static bool has_few_outliers(const ulna_layer *layer) {
    const ulna_filters *filters = &layer->filters;
    const ulna_tensor *x = layer->input;
    return is_quantized(x) && layer->zero_point <= ulna_type_min(x->type) + MAX_SMALL_ZERO_POINT &&
           ulna_filters_taps(filters) == 1 && filters->channels % ULNA_K_GROUP_SIZE == 0 &&
           filters->channels >= MIN_OUTLIER_DEPTH && filters->columns >= MIN_OUTLIER_COLUMNS;
}

void ulna_layer_try_saturating_int8(ulna_layer *layer) {
    const ulna_outlier_kernels *outliers = layer->cpu->kernels.outlier[ULNA_GEMM_INT8];
    const ulna_filters *filters = &layer->filters;
    if (!outliers || layer->cpu->kernels.gemm[ULNA_GEMM_INT8] ||
        layer->conversion.gemm_type != ULNA_GEMM_INT16 || layer->input->type == ULNA_INT16 ||
        layer->has_long_sums || !ulna_filters_fit_int8(filters) ||
        ulna_filters_taps(filters) * filters->channels >= MAX_INT8_DEPTH)
        return;
    const bool is_safe = layer->weights->is_constant && ulna_filters_have_small_pairs(filters);
    if (!is_safe && !has_few_outliers(layer))
        return;
    convert_input_to(layer, ULNA_GEMM_INT8);
    layer->kernels.gemm = outliers->gemm;
    layer->kernels.outliers = is_safe ? NULL : outliers;
}

/* The RESCALE that alone reads a layer's int32 sums, if those are exact in any GEMM type. Else
 * NULL. */
static const ulna_node *rescale_after(const ulna_node *node, const ulna_filters *filters) {
    enum {
        MAX_FLOAT_TAPS = (1 << 24) / (UINT8_MAX * UINT8_MAX)
    };
    const ulna_tensor *x = node->inputs[0], *bias = node->inputs[2], *sums = node->outputs[0];
    const ulna_node *reader = ulna_tensor_sole_user(sums);
    if (sums->type != ULNA_INT32 || sums->quant.count > 0 || !ulna_suits_rescaling(reader) ||
        node->op == ULNA_OP_CONV_TRANSPOSE || !is_quantized(reader->outputs[0]) ||
        !is_quantized(x) || x->type == ULNA_INT16 || x->quant.scales[0] != 1 ||
        filters->value.quant.count != 1 || filters->value.quant.scales[0] != 1 ||
        (bias && (bias->type != ULNA_INT32 || bias->quant.count > 0)))
        return NULL;
    return filters->channels > 1 || ulna_filters_taps(filters) <= MAX_FLOAT_TAPS ? reader : NULL;
}

static bool can_pack_operands(const ulna_node *node, ulna_dynamic_range dynamic_range) {
    const ulna_tensor *weights = node->inputs[1], *bias = node->inputs[2];
    if (weights->is_constant && (!bias || bias->is_constant))
        return true;
    return node->op == ULNA_OP_CONV && dynamic_range == ULNA_DYNAMIC_NONE &&
           node->inputs[0]->type == ULNA_FLOAT32 && node->outputs[0]->type == ULNA_FLOAT32;
}

bool ulna_layer_begin(ulna_layer *layer, const ulna_cpu *cpu, const ulna_node *node,
                      const ulna_filters *filters, ulna_dynamic_range dynamic_range) {
    const ulna_tensor *x = node->inputs[0], *bias = node->inputs[2];
    const ulna_node *rescale = rescale_after(node, filters);
    const ulna_tensor *y = (rescale ? rescale : node)->outputs[0];
    if (dynamic_range == ULNA_DYNAMIC_BLOCKS || (dynamic_range && x->type != ULNA_FLOAT32) ||
        !ulna_suits_gemm(x) || !ulna_suits_gemm(y) || !can_pack_operands(node, dynamic_range) ||
        ulna_shape_count(&node->inputs[1]->shape) == 0 ||
        (node->op != ULNA_OP_MATMUL && ulna_strides_are_outsize(ulna_window_of(node))))
        return false;
    *layer = (ulna_layer){
        .cpu = cpu,
        .node = node,
        .nodes = {node, rescale},
        .node_count = rescale ? 2 : 1,
        .rescale = rescale,
        .input = x,
        .source = x,
        .dynamic_range = dynamic_range,
        .zero_point = is_real(x) ? 0 : x->quant.zero_points[0],
        .weights = node->inputs[1],
        .bias = bias,
        .filters = *filters,
        .output = y,
        .epilogue = ulna_epilogue_into(y->type, &y->quant),
    };
    layer->filters.are_centred =
        (!is_real(x) || dynamic_range != ULNA_DYNAMIC_NONE) && ulna_filters_can_be_centred(filters);
    layer->may_use_f16 = may_use_f16(layer);
    ulna_layer_use_gemm_type(layer, ULNA_GEMM_F32);
    if (layer->filters.are_centred && bias_is_too_large(layer))
        return false;
    if (layer->filters.are_centred && !sums_fit_int32(layer)) {
        ulna_layer_use_gemm_type(layer, ULNA_GEMM_INT16);
        layer->has_long_sums = true;
        layer->epilogue.sums_are_integers = false;
    } else {
        ulna_layer_use_gemm_type(layer, ulna_layer_best_gemm_type(layer));
    }
    return !rescale || layer->epilogue.sums_are_integers;
}

bool ulna_layer_begin_matmul(ulna_layer *layer, const ulna_cpu *cpu, const ulna_node *node) {
    const ulna_matmul_attrs *attrs = node->attrs;
    const ulna_tensor *b = node->inputs[1];
    if (attrs->transpose_a || !b->is_constant || b->shape.rank != 2)
        return false;
    ulna_value value = ulna_tensor_value(b);
    int depth_axis = attrs->transpose_b ? 1 : 0;
    ulna_filters filters = ulna_filters_of_matrix(
        &value, b->shape.dims[depth_axis], b->shape.dims[1 - depth_axis], attrs->transpose_b);
    return ulna_layer_begin(layer, cpu, node, &filters, attrs->dynamic_range);
}

int64_t ulna_layer_likely_rows(const ulna_layer *layer) {
    const ulna_shape *shape = &layer->node->outputs[0]->shape;
    int64_t rows = shape->rank == ULNA_UNKNOWN ? LIKELY_EXTENT : 1;
    for (int axis = 0; axis < shape->rank - 1 && rows < INT32_MAX; axis++) {
        int64_t size = shape->dims[axis];
        rows *= size != ULNA_UNKNOWN ? ulna_min(size, INT32_MAX) : axis > 0 ? LIKELY_EXTENT : 1;
    }
    return rows;
}

ulna_window_geometry ulna_layer_geometry(const ulna_layer *layer, const ulna_step_call *call) {
    const ulna_node *node = layer->node;
    return ulna_window_geometry_of(node, &ulna_value_in(call, node->inputs[0])->shape,
                                   &layer->weights->shape,
                                   &ulna_value_in(call, node->outputs[0])->shape);
}

void ulna_layer_feed(ulna_layer *layer, const ulna_layer *reader) {
    ulna_epilogue *e = &layer->epilogue;
    ulna_gemm_type gemm_type = reader->conversion.gemm_type;
    e->type = !ulna_sums_are_integers(gemm_type) ? ulna_real_sum_type(gemm_type)
              : gemm_type == ULNA_GEMM_INT16     ? ULNA_INT16
                                                 : ULNA_LEFT_8BIT_TYPE;
    e->zero_point =
        gemm_type == ULNA_GEMM_INT8 ? e->zero_point + (float)reader->conversion.zero_point : 0;
}
