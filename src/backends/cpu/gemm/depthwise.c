#include "backends/cpu/gemm/depthwise.h"

#include "graph/match.h"
#include "ops/support/magnitudes.h"
#include "ops/window/outsize.h"

/* The kernel skips rows of padding, although zero times an infinite weight is a NaN. And except for
 * a few small int8 windows it sums in f32, which must be exact enough. */
static bool has_tame_sums(const ulna_layer *layer) {
    return ulna_is_finite_constant(layer->weights) &&
           ulna_float_sums_suffice(layer->node, ulna_filters_taps(&layer->filters));
}

bool ulna_is_depthwise(const ulna_layer *layer) {
    const ulna_filters *filters = &layer->filters;
    return filters->channels == 1 && filters->groups > 1 && layer->weights->shape.rank <= 4 &&
           !ulna_window_is_outsize(layer->node) && has_tame_sums(layer);
}

static bool suits_int8(const ulna_layer *layer) {
    const ulna_window *window = ulna_layer_window(layer);
    int64_t size = layer->filters.sizes[2], stride = ulna_max(window->strides[0], 1);
    return layer->conversion.gemm_type == ULNA_GEMM_INT8 && layer->kernels.depthwise &&
           layer->dynamic_range == ULNA_DYNAMIC_NONE &&
           ulna_filters_int8_zero_point(&layer->filters) == 0 && layer->filters.sizes[1] == size &&
           ulna_max(window->strides[1], 1) == stride && window->dilations[0] <= 1 &&
           window->dilations[1] <= 1 && ulna_int8_depthwise_takes_window(size, stride);
}

void ulna_choose_depthwise_type(ulna_layer *layer) {
    if (!suits_int8(layer))
        ulna_layer_use_gemm_type(layer, ulna_layer_plain_real_type(layer));
}

/* Each column of the window becomes a run, from the bottom up. */
static void turn_window(ulna_filters *filters) {
    int64_t down = filters->tap_strides[1];
    filters->first += (filters->sizes[1] - 1) * down;
    filters->tap_strides[1] = filters->tap_strides[2];
    filters->tap_strides[2] = -down;
}

/* The groups' filters become the columns of one group, so that panels run across them. */
ulna_status ulna_pack_depthwise(ulna_layer *layer, const ulna_cpu_compiler *compiler) {
    ulna_filters *filters = &layer->filters, grouped = *filters;
    bool is_int8 = layer->conversion.gemm_type == ULNA_GEMM_INT8;
    filters->columns *= filters->groups;
    filters->groups = 1;
    layer->is_depthwise = true;
    if (is_int8)
        turn_window(filters);
    ulna_status status = ulna_layer_pack(layer, compiler, layer->kernels.depthwise->plane_vectors,
                                         is_int8 ? filters->sizes[2] : 1);
    *filters = grouped;
    return status;
}
