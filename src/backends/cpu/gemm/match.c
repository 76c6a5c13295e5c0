/* Choosing how each convolution or matmul is run, and which of its neighbours are fused with it. */
#include "backends/cpu/gemm/match.h"

#include "backends/cpu/gemm/bottleneck.h"
#include "backends/cpu/gemm/depthwise.h"
#include "backends/cpu/gemm/fusion.h"
#include "backends/cpu/gemm/plain_integers.h"
#include "backends/cpu/gemm/planar_conv.h"
#include "backends/cpu/gemm/single_layer.h"
#include "backends/cpu/gemm/skip_zeros.h"
#include "backends/cpu/gemm/transposed.h"
#include "backends/cpu/gemm/winograd.h"
#include "backends/cpu/matmul/matmul.h"
#include "graph/graph.h"

enum {
    /* A bottleneck's projection is not fused if its images are so small that they stay in the cache
     * anyway: threads can then share the bottleneck by channels. */
    MIN_PROJECTED_PIXELS = 400,
    /* An expansion that is fused into a bottleneck has too few columns at a time to skip zeros.
     * From this depth on, skipping gains more than fusing. */
    MIN_SKIPPING_DEPTH = 128,
};

/* Another back end may have taken its RESCALE. */
static bool is_all_uncovered(const ulna_layer *layer, const ulna_cpu_compiler *compiler) {
    return !layer->rescale || ulna_cpu_is_uncovered(compiler, layer->rescale);
}

static bool begin_conv(ulna_layer *layer, const ulna_cpu_compiler *compiler,
                       const ulna_node *node) {
    if (!ulna_cpu_is_uncovered(compiler, node) || node->op != ULNA_OP_CONV ||
        !ulna_shape_is_known(&node->inputs[1]->shape))
        return false;
    ulna_filters filters = ulna_filters_of_conv(node);
    const ulna_conv_attrs *attrs = node->attrs;
    return ulna_layer_begin(layer, compiler->cpu, node, &filters, attrs->dynamic_range) &&
           is_all_uncovered(layer, compiler);
}

static bool is_pointwise(const ulna_layer *layer) {
    const ulna_window *window = ulna_layer_window(layer);
    for (int axis = 0; axis < 3; axis++)
        if (window->strides[axis] > 1 || window->pads_before[axis] || window->pads_after[axis])
            return false;
    return ulna_filters_taps(&layer->filters) == 1 && layer->filters.groups == 1;
}

/* Begins the convolution that alone reads a layer's output, if that can be fed in place. */
static bool begin_reader(ulna_layer *reader, const ulna_layer *layer,
                         const ulna_cpu_compiler *compiler) {
    return !layer->residual && begin_conv(reader, compiler, ulna_tensor_sole_user(layer->output)) &&
           reader->dynamic_range == ULNA_DYNAMIC_NONE && !ulna_layer_packs_in_runs(reader);
}

/* Could `layer` expand into the planes of the depthwise convolution after it? */
static bool begin_depthwise_after(ulna_layer *depthwise, const ulna_layer *layer,
                                  const ulna_cpu_compiler *compiler) {
    if (layer->filters.channels >= MIN_SKIPPING_DEPTH && ulna_could_skip_zeros(layer))
        return false;
    return layer->filters.groups == 1 && begin_reader(depthwise, layer, compiler) &&
           ulna_is_depthwise(depthwise) && depthwise->filters.columns == 1;
}

static bool begin_projection(ulna_layer *project, const ulna_layer *depthwise,
                             const ulna_cpu_compiler *compiler) {
    if (!begin_reader(project, depthwise, compiler) || !is_pointwise(project) ||
        ulna_layer_likely_rows(project) < MIN_PROJECTED_PIXELS)
        return false;
    /* The depthwise kernel cannot store bf16. */
    if (project->conversion.gemm_type == ULNA_GEMM_BF16) {
        if (!project->may_use_f16)
            return false;
        ulna_layer_use_gemm_type(project, ULNA_GEMM_F16);
    }
    ulna_fuse_readers(project, compiler, true);
    /* The layer gains more as the expansion of the next bottleneck. */
    ulna_layer next;
    return !begin_depthwise_after(&next, project, compiler);
}

static ulna_layer *keep(const ulna_cpu_compiler *compiler, const ulna_layer *layer) {
    ulna_layer *kept = ulna_cpu_allocate(compiler, sizeof *kept);
    if (kept)
        *kept = *layer;
    return kept;
}

static ulna_status add_bottleneck(ulna_cpu_compiler *compiler, ulna_layer *expand,
                                  const ulna_layer *depthwise) {
    ulna_bottleneck bottleneck = {.expand = expand, .depthwise = keep(compiler, depthwise)};
    if (!bottleneck.depthwise)
        return ulna_out_of_memory(compiler->error);
    ulna_choose_depthwise_type(bottleneck.depthwise);
    ulna_fuse_readers(bottleneck.depthwise, compiler, false);
    ulna_layer project;
    if (begin_projection(&project, bottleneck.depthwise, compiler)) {
        bottleneck.project = keep(compiler, &project);
        if (!bottleneck.project)
            return ulna_out_of_memory(compiler->error);
    }
    return ulna_add_bottleneck_step(compiler, &bottleneck);
}

/* The `advantage` of the other kinds of step over a plain GEMM, for ulna_prefers_planar_conv(). */
#define WINOGRAD_ADVANTAGE 2.5
#define BOTTLENECK_ADVANTAGE 1.4

static ulna_status match_conv(ulna_cpu_compiler *compiler, const ulna_node *node) {
    ulna_layer begun, depthwise;
    if (!begin_conv(&begun, compiler, node))
        return ULNA_OK;
    if (!ulna_layer_packs_in_runs(&begun) && ulna_is_depthwise(&begun))
        return add_bottleneck(compiler, NULL, &begun);
    ulna_layer *layer = keep(compiler, &begun);
    if (!layer)
        return ulna_out_of_memory(compiler->error);
    ulna_fuse_producer(layer, compiler);
    ulna_fuse_readers(layer, compiler, true);
    if (ulna_layer_packs_in_runs(layer))
        return ulna_add_single_layer_step(compiler, layer);
    const ulna_winograd_scheme scheme = ulna_choose_winograd(layer);
    bool expands = begin_depthwise_after(&depthwise, layer, compiler);
    if (ulna_prefers_planar_conv(layer, scheme    ? WINOGRAD_ADVANTAGE
                                        : expands ? BOTTLENECK_ADVANTAGE
                                                  : ULNA_PLAIN_GEMM_ADVANTAGE))
        return ulna_add_planar_conv_step(compiler, layer);
    if (scheme != ULNA_NO_WINOGRAD)
        return ulna_add_winograd_step(compiler, layer, scheme);
    if (expands)
        return add_bottleneck(compiler, layer, &depthwise);
    return ulna_add_single_layer_step(compiler, layer);
}

static ulna_status match_matmul(ulna_cpu_compiler *compiler, const ulna_node *node) {
    ulna_layer begun;
    if (!ulna_layer_begin_matmul(&begun, compiler->cpu, node) ||
        !is_all_uncovered(&begun, compiler))
        return ULNA_OK;
    ulna_layer *layer = keep(compiler, &begun);
    if (!layer)
        return ulna_out_of_memory(compiler->error);
    ulna_fuse_readers(layer, compiler, true);
    return ulna_add_single_layer_step(compiler, layer);
}

ulna_status ulna_cpu_match_layer(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (ulna_is_tiny_matmul(node) || ulna_prefers_tap_conv(node))
        return ULNA_OK;
    if ((node->op == ULNA_OP_CONV || node->op == ULNA_OP_MATMUL) &&
        node->inputs[0]->type == ULNA_INT32)
        return ulna_cpu_match_plain_integers(compiler, node);
    switch (node->op) {
    case ULNA_OP_CONV:
        return match_conv(compiler, node);
    case ULNA_OP_CONV_TRANSPOSE:
        return ulna_cpu_match_transposed(compiler, node);
    case ULNA_OP_MATMUL:
        return match_matmul(compiler, node);
    default:
        return ULNA_OK;
    }
}
