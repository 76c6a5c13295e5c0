/* Runs a 1x1 convolution on the smaller side of a resize or an average pool. The convolution mixes
 * only channels, and the others only pixels, with weights that add up to 1. So they commute, as
 * long as the convolution's weights are finite. */
#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/windows.h"

static bool mixes_only_channels(const ulna_node *node) {
    if (!ulna_is_pointwise(node) || ulna_dynamic_range_of(node) != ULNA_DYNAMIC_NONE)
        return false;
    const ulna_window *window = &((const ulna_conv_attrs *)node->attrs)->window;
    return window->strides[0] <= 1 && window->strides[1] <= 1 && window->strides[2] <= 1;
}

static bool are_float32(const ulna_node *first, const ulna_node *second) {
    return first->inputs[0]->type == ULNA_FLOAT32 && first->outputs[0]->type == ULNA_FLOAT32 &&
           second->outputs[0]->type == ULNA_FLOAT32;
}

/* Does a RESIZE leave the channels alone, and at least double the pixels? */
static bool enlarges_image(const ulna_node *resize) {
    const ulna_resize_attrs *attrs = resize->attrs;
    const ulna_shape *from = &resize->inputs[0]->shape;
    const ulna_shape *to = &resize->outputs[0]->shape;
    const ulna_tensor *scales = resize->inputs[2];
    int last = from->rank - 1;
    bool takes_own_pixel =
        attrs->mode == ULNA_RESIZE_NEAREST && attrs->rounding == ULNA_ROUND_FLOOR;
    if (attrs->coordinates == ULNA_COORDINATES_CROP ||
        (attrs->coordinates == ULNA_COORDINATES_PIXEL_CENTER && !takes_own_pixel) || last < 2 ||
        from->dims[last] <= 0 || from->dims[last] != to->dims[last])
        return false;
    if (!scales) {
        int64_t pixels = ulna_shape_span(from, 1, last);
        return pixels > 0 && ulna_shape_span(to, 1, last) / 2 >= pixels;
    }
    ulna_value factors = ulna_tensor_value(scales);
    double growth = 1;
    for (int axis = 1; scales->is_constant && axis < last; axis++)
        growth *= ulna_value_get(&factors, axis);
    return growth >= 2 && !resize->inputs[1] && ulna_value_get(&factors, last) == 1;
}

static bool move_ahead_of_resize(ulna_rewriter *r, ulna_node *conv) {
    const ulna_node *resize = ulna_single_use_made_by(conv->inputs[0], ULNA_OP_RESIZE);
    if (!resize || !are_float32(resize, conv) || !enlarges_image(resize))
        return false;
    /* The resize would cost more than is saved if the convolution gave it more channels. */
    int64_t channels = ulna_shape_last(&conv->outputs[0]->shape);
    if (channels <= 0 || channels > ulna_shape_last(&conv->inputs[0]->shape))
        return false;
    if (!ulna_is_finite_constant(conv->inputs[1]))
        return false;
    ulna_tensor *sizes = NULL;
    if (resize->inputs[1]) {
        int64_t dims[ULNA_MAX_RANK];
        ulna_constant_list given;
        if (!ulna_read_constant_list(resize->inputs[1], &given))
            return false;
        for (int axis = 0; axis < given.count; axis++)
            dims[axis] = axis + 1 < given.count ? given.at[axis] : channels;
        sizes = ulna_build_integers(&r->b, dims, (size_t)given.count);
    }
    ulna_tensor *small = ULNA_BUILD(&r->b, ULNA_OP_CONV, conv->attrs, resize->inputs[0],
                                    conv->inputs[1], conv->inputs[2]);
    r->b.name = resize->name;
    return ULNA_REPLACE(r, conv, ULNA_OP_RESIZE, resize->attrs, small, sizes, resize->inputs[2]);
}

static bool move_after_pool(ulna_rewriter *r, ulna_node *pool) {
    ulna_pool_attrs attrs = *(const ulna_pool_attrs *)pool->attrs;
    const ulna_node *conv = ulna_single_use_producer(pool->inputs[0]);
    if (attrs.kind != ULNA_POOL_AVERAGE || attrs.window.strides[0] < 2 ||
        !mixes_only_channels(conv) || !are_float32(conv, pool) ||
        !ulna_make_padding_explicit(pool, &attrs.window) ||
        ulna_has_padding(&attrs.window, ulna_spatial_rank(pool)) ||
        !ulna_is_finite_constant(conv->inputs[1]))
        return false;
    ulna_tensor *small = ULNA_BUILD(&r->b, ULNA_OP_POOL, pool->attrs, conv->inputs[0]);
    r->b.name = conv->name;
    return ULNA_REPLACE(r, pool, ULNA_OP_CONV, conv->attrs, small, conv->inputs[1],
                        conv->inputs[2]);
}

bool ulna_reorder_pointwise(ulna_rewriter *r, ulna_node *node) {
    if (node->op == ULNA_OP_POOL)
        return move_after_pool(r, node);
    return mixes_only_channels(node) && move_ahead_of_resize(r, node);
}
