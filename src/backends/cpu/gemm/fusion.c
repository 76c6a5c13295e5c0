#include "backends/cpu/gemm/fusion.h"

#include <math.h>

#include "backends/cpu/activations.h"
#include "backends/cpu/codings.h"
#include "backends/cpu/steps/elementwise/chain.h"
#include "backends/cpu/subnormals.h"
#include "graph/element.h"
#include "graph/match.h"
#include "graph/shape.h"
#include "ops/support/magnitudes.h"

enum {
    /* Planes are interleaved element by element, so many are better transposed in blocks. */
    MAX_PLANES = 16
};

static bool is_transpose_from_planes(const ulna_node *node) {
    int64_t channels = ulna_shape_last(&node->outputs[0]->shape);
    return ulna_is_transpose_to_channels_last(node) && channels != ULNA_UNKNOWN &&
           channels <= MAX_PLANES;
}

static bool are_gates_of(const ulna_tensor *gates, const ulna_tensor *image, int64_t channels) {
    int rank = image->shape.rank;
    return gates->type == image->type && ulna_holds_reals(image) && image->quant.count == 0 &&
           rank >= 3 && gates->shape.rank == rank &&
           ulna_shape_span(&gates->shape, 1, rank - 1) == 1 &&
           ulna_shape_last(&gates->shape) == channels && ulna_shape_last(&image->shape) == channels;
}

/* The node that makes the layer's source for it alone, or NULL. */
static const ulna_node *producer_of(const ulna_tensor *source, const ulna_cpu_compiler *compiler) {
    const ulna_node *producer = source->producer;
    return ulna_cpu_is_uncovered(compiler, producer) && ulna_tensor_sole_user(source) ? producer
                                                                                      : NULL;
}

static void take_producer(ulna_layer *layer, const ulna_node *producer, size_t slot) {
    layer->nodes[layer->node_count++] = producer;
    layer->source = producer->inputs[slot];
    layer->conversion.type = layer->source->type;
}

/* The slot of the image that a node multiplies by squeeze-and-excite gates, or -1. */
static int gated_slot(const ulna_layer *layer, const ulna_node *node) {
    const int64_t channels = layer->filters.groups * layer->filters.channels;
    for (int slot = 0; ulna_is_binary(node, ULNA_BINARY_MUL) && slot < 2; slot++)
        if (node->outputs[0]->type == node->inputs[slot]->type &&
            are_gates_of(node->inputs[1 - slot], node->inputs[slot], channels))
            return slot;
    return -1;
}

static bool quantizes_floats(const ulna_node *node) {
    return node && node->op == ULNA_OP_CONVERT && node->inputs[0]->type == ULNA_FLOAT32 &&
           !ulna_type_is_float(node->outputs[0]->type);
}

/* A conversion alone is better done once, since threads that share columns each pack all rows. */
void ulna_fuse_producer(ulna_layer *layer, const ulna_cpu_compiler *compiler) {
    const ulna_node *last = producer_of(layer->source, compiler);
    if (!last || layer->dynamic_range != ULNA_DYNAMIC_NONE)
        return;
    if (is_transpose_from_planes(last)) {
        layer->is_planar = true;
        take_producer(layer, last, 0);
        return;
    }
    const bool packs_integers = ulna_sums_are_integers(layer->conversion.gemm_type);
    const ulna_node *gating =
        quantizes_floats(last) && packs_integers ? producer_of(last->inputs[0], compiler) : last;
    const int slot = gated_slot(layer, gating);
    if (slot < 0)
        return;
    if (gating != last)
        take_producer(layer, last, 0);
    take_producer(layer, gating, (size_t)slot);
    layer->gates = gating->inputs[1 - slot];
}

/* Fast paths. Each takes a node from the front of the epilogue, and has the kernel's own output
 * stage run it. */

/* The first node of what is left of the epilogue, if it keeps the type. */
static const ulna_node *next_node(const ulna_layer *layer, const ulna_chain *rest) {
    const ulna_node *node = ulna_epilogue_front(rest);
    return node && node->outputs[0]->type == layer->output->type ? node : NULL;
}

static void take(ulna_layer *layer, ulna_chain *rest) {
    const ulna_node *node = ulna_epilogue_front(rest);
    layer->nodes[layer->node_count++] = node;
    layer->output = node->outputs[0];
    ulna_epilogue_pop(rest);
}

static ulna_bounds centred_bounds(ulna_bounds real, double step, ulna_bounds widest) {
    return (ulna_bounds){(float)fmin(fmax(rint(real.low / step), widest.low), widest.high),
                         (float)fmin(fmax(rint(real.high / step), widest.low), widest.high)};
}

static void fuse_clamp(ulna_layer *layer, ulna_chain *rest) {
    const ulna_node *node = next_node(layer, rest);
    const ulna_unary_attrs *attrs = ulna_is_unary(node, ULNA_UNARY_CLAMP) ? node->attrs : NULL;
    if (!attrs || !(attrs->alpha <= attrs->beta) ||
        !ulna_quant_equal(&layer->output->quant, &node->outputs[0]->quant))
        return;
    ulna_bounds *bounds = &layer->epilogue.bounds, clamp = {attrs->alpha, attrs->beta};
    *bounds = layer->epilogue.is_quantized
                  ? centred_bounds(clamp, layer->output->quant.scales[0], *bounds)
                  : clamp;
    take(layer, rest);
}

static bool is_constant_by_column(const ulna_tensor *tensor, const ulna_layer *layer) {
    int64_t count = ulna_shape_count(&tensor->shape);
    return tensor->is_constant && tensor->shape.rank <= layer->output->shape.rank &&
           ulna_is_per_channel(tensor) &&
           (count == 1 || count == layer->filters.groups * layer->filters.columns);
}

/* Any activation but a clamp. */
static bool fuse_activation(ulna_layer *layer, ulna_chain *rest) {
    const ulna_node *node = next_node(layer, rest);
    if (!node || layer->epilogue.is_quantized)
        return false;
    const ulna_unary_attrs *attrs = node->op == ULNA_OP_UNARY ? node->attrs : NULL;
    if (attrs && attrs->kind != ULNA_UNARY_CLAMP && ulna_is_activation(attrs->kind)) {
        layer->epilogue.activation = *attrs;
    } else if (ulna_is_binary(node, ULNA_BINARY_PRELU) &&
               is_constant_by_column(node->inputs[1], layer)) {
        layer->epilogue.activation.kind = ULNA_UNARY_LEAKY_RELU;
        layer->slopes = node->inputs[1];
    } else {
        return false;
    }
    take(layer, rest);
    return true;
}

/* Dynamic dimensions may turn out to differ, and then broadcast. Only real results can follow
 * that. */
static const ulna_tensor *residual_of(const ulna_layer *layer, const ulna_node *node) {
    if (!ulna_is_binary(node, ULNA_BINARY_ADD))
        return NULL;
    const ulna_tensor *own = layer->output, *other = node->inputs[node->inputs[0] == own];
    if (other->type != own->type || own->shape.rank < 1 ||
        !ulna_shape_equal(&other->shape, &own->shape))
        return NULL;
    bool can_requantize = ulna_holds_reals(other) && ulna_holds_reals(node->outputs[0]) &&
                          ulna_shape_is_known(&own->shape);
    return !layer->epilogue.is_quantized || can_requantize ? other : NULL;
}

static void requantize_for_addition(ulna_epilogue *e, const ulna_quant *own,
                                    const ulna_quant *residual, const ulna_quant *sum) {
    e->addition.bounds = e->bounds;
    e->addition.scale = own->scales[0] / sum->scales[0];
    e->addition.residual_scale = residual->scales[0] / sum->scales[0];
    e->addition.residual_zero_point = (float)residual->zero_points[0];
    e->zero_point = (float)sum->zero_points[0];
    e->bounds.low = (float)ulna_type_min(e->type) - e->zero_point;
    e->bounds.high = (float)ulna_type_max(e->type) - e->zero_point;
}

static void make_clamp_the_activation(ulna_epilogue *e) {
    e->activation = (ulna_unary_attrs){ULNA_UNARY_CLAMP, e->bounds.low, e->bounds.high};
    e->bounds = (ulna_bounds){-INFINITY, INFINITY};
}

/* The constant by which a node multiplies each of the layer's columns, or NULL. */
static const ulna_tensor *factors_of(const ulna_layer *layer, const ulna_node *node) {
    if (!ulna_is_binary(node, ULNA_BINARY_MUL))
        return NULL;
    const ulna_tensor *factors = node->inputs[node->inputs[0] == layer->output];
    return is_constant_by_column(factors, layer) && ulna_is_finite_constant(factors) &&
                   !(ulna_clamps(&layer->epilogue) && ulna_activates(&layer->epilogue))
               ? factors
               : NULL;
}

/* Floats with so few channels have a kernel of their own, which cannot quantize. */
static bool is_slim(const ulna_layer *layer) {
    return layer->input->type == ULNA_FLOAT32 && layer->dynamic_range == ULNA_DYNAMIC_NONE &&
           2 * layer->filters.groups * layer->filters.columns <= layer->kernels.gemm->lanes;
}

/* Quantized models run an activation that integers lack between two conversions. Those of Ulna's
 * quantizer also give each channel a factor there. */
static bool fuse_quantization(ulna_layer *layer, ulna_chain *rest) {
    ulna_epilogue *e = &layer->epilogue;
    const ulna_tensor *factors = factors_of(layer, next_node(layer, rest));
    ulna_chain later = *rest;
    if (factors)
        ulna_epilogue_pop(&later);
    const ulna_node *node = ulna_epilogue_front(&later);
    if (e->is_quantized || !quantizes_floats(node) || !ulna_suits_gemm(node->outputs[0]) ||
        is_slim(layer) || layer->may_use_f16)
        return false;
    if (factors && ulna_clamps(e))
        make_clamp_the_activation(e);
    /* A NaN passes a clamp and then becomes the zero point, so the bounds must take that in. */
    if (e->bounds.low > 0 || e->bounds.high < 0)
        return false;
    const ulna_tensor *y = node->outputs[0];
    const ulna_epilogue stored = ulna_epilogue_into(y->type, &y->quant);
    e->bounds = centred_bounds(e->bounds, y->quant.scales[0], stored.bounds);
    e->type = stored.type;
    e->is_quantized = e->quantizes_reals = true;
    e->zero_point = stored.zero_point;
    layer->factors = factors;
    if (factors)
        take(layer, rest);
    take(layer, rest);
    return true;
}

static void take_fast_paths(ulna_layer *layer, ulna_chain *rest, bool allow_residual) {
    ulna_epilogue *e = &layer->epilogue;
    size_t unfused = layer->node_count;
    bool has_activation = fuse_activation(layer, rest);
    fuse_clamp(layer, rest);
    bool has_clamp = layer->node_count > unfused + has_activation;

    const ulna_node *addition = next_node(layer, rest);
    if (fuse_quantization(layer, rest) || !allow_residual || (has_activation && has_clamp))
        return;
    layer->residual = residual_of(layer, addition);
    if (!layer->residual)
        return;
    if (e->is_quantized) {
        requantize_for_addition(e, &layer->output->quant, &layer->residual->quant,
                                &addition->outputs[0]->quant);
    } else if (has_clamp) {
        make_clamp_the_activation(e);
    }
    take(layer, rest);
    e->residual = ULNA_RESIDUAL_AFTER;
    if (!has_activation && !has_clamp && fuse_activation(layer, rest))
        e->residual = ULNA_RESIDUAL_BEFORE;
    fuse_clamp(layer, rest);
}

/* The dead channels of trained networks have subnormal biases, but those feed only GEMMs. */
static bool must_keep_subnormals(const ulna_layer *layer) {
    if (layer->epilogue.type != ULNA_FLOAT32 || layer->may_use_f16 ||
        !ulna_shows_subnormals(layer->output))
        return false;
    for (size_t i = 0; i < layer->node_count; i++)
        if (ulna_adds_subnormals(layer->nodes[i]))
            return true;
    const bool has_computed_bias = layer->bias && !layer->bias->is_constant;
    return ulna_may_hold_subnormals(layer->residual) ||
           (has_computed_bias && ulna_may_hold_subnormals(layer->bias));
}

void ulna_fuse_readers(ulna_layer *layer, const ulna_cpu_compiler *compiler, bool allow_residual) {
    const ulna_chain_rules rules = ulna_cpu_chain_rules(compiler);
    ulna_chain epilogue = ulna_match_epilogue(&rules, layer->output);
    take_fast_paths(layer, &epilogue, allow_residual);
    layer->epilogue.keeps_subnormals = must_keep_subnormals(layer);
}
