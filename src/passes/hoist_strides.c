/* Leaves out the pixels that nothing reads.
 *
 * Residual networks shrink an image with 1x1 convolutions of stride 2, which skip three pixels in
 * four. If those are its only readers, the stride can move up into the layers that make it.
 */
#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/extents.h"
#include "passes/support/windows.h"

/* A residual block reads an image twice. This bound only keeps the check of each reader short. */
#define MAX_READERS 4
/* The most layers that a stride moves up through, which covers a block's last convolution, residual
 * and activation. */
#define MAX_DEPTH 8

/* Matches a CONV whose results each follow from their own window alone. */
static bool match_conv(const ulna_node *node, ulna_conv_attrs *attrs) {
    if (!node || node->op != ULNA_OP_CONV || ulna_spatial_rank(node) < 1)
        return false;
    *attrs = *(const ulna_conv_attrs *)node->attrs;
    for (int i = 0; i < 3; i++)
        attrs->window.strides[i] = (int32_t)ulna_max(attrs->window.strides[i], 1);
    return attrs->dynamic_range == ULNA_DYNAMIC_NONE && node->outputs[0]->quant.count <= 1;
}

static bool have_same_strides(const ulna_window *a, const ulna_window *b, int rank) {
    for (int i = 0; i < rank; i++)
        if (a->strides[i] != b->strides[i])
            return false;
    return true;
}

/* Is it a CONV that could take `by`'s strides on top of its own? Then those are its `attrs`. */
static bool takes_strides(const ulna_node *node, const ulna_window *by, ulna_conv_attrs *attrs) {
    if (!match_conv(node, attrs) || !ulna_make_padding_explicit(node, &attrs->window))
        return false;
    for (int i = 0; i < ulna_spatial_rank(node); i++)
        if (!ulna_checked_multiply(attrs->window.strides[i], by->strides[i],
                                   &attrs->window.strides[i]))
            return false;
    return true;
}

/* Does each pixel of its result follow from the same pixel of its images? */
static bool works_per_pixel(const ulna_rewriter *r, const ulna_node *node) {
    if (!ulna_is_unary_or_binary(node))
        return false;
    for (size_t i = 0; i < node->input_count; i++) {
        const ulna_tensor *input = node->inputs[i];
        if (input->quant.count > 1 ||
            !(ulna_is_per_channel(input) || ulna_same_dimensions(r, input, node->outputs[0])))
            return false;
    }
    return node->outputs[0]->quant.count <= 1;
}

/* Would it save work in a convolution, if `node` made fewer pixels? */
static bool saves_work(const ulna_rewriter *r, const ulna_node *node, const ulna_window *by,
                       int depth) {
    for (size_t i = 0; depth < MAX_DEPTH && works_per_pixel(r, node) && i < node->input_count; i++)
        if (!ulna_is_per_channel(node->inputs[i]) &&
            saves_work(r, ulna_single_use_producer(node->inputs[i]), by, depth + 1))
            return true;
    ulna_conv_attrs attrs;
    return depth < MAX_DEPTH && takes_strides(node, by, &attrs);
}

static ulna_tensor *build_slice(ulna_builder *b, ulna_tensor *image, const ulna_window *by) {
    size_t rank = (size_t)image->shape.rank - 2;
    const int64_t strides[] = {by->strides[0], by->strides[1], by->strides[2]};
    return slice_axes(
        b, image, ulna_build_integers(b, (const int64_t[]){1, 2, 3}, rank),
        ulna_build_integers(b, (const int64_t[]){0, 0, 0}, rank),
        ulna_build_integers(b, (const int64_t[]){INT64_MAX, INT64_MAX, INT64_MAX}, rank),
        ulna_build_integers(b, strides, rank));
}

/* Builds the pixels of `image` that the strides of `by` visit. `node` makes the image for the
 * caller alone, or is NULL. */
static ulna_tensor *subsample(ulna_rewriter *r, ulna_tensor *image, const ulna_node *node,
                              const ulna_window *by, int depth) {
    if (!saves_work(r, node, by, depth))
        return build_slice(&r->b, image, by);
    ulna_conv_attrs conv;
    bool strides_here =
        takes_strides(node, by, &conv) &&
        !(ulna_is_pointwise(node) && have_same_strides(&conv.window, by, ulna_spatial_rank(node)) &&
          saves_work(r, ulna_single_use_producer(node->inputs[0]), by, depth + 1));
    ulna_tensor *inputs[3] = {NULL};
    for (size_t i = 0; i < node->input_count; i++) {
        inputs[i] = node->inputs[i];
        if (node->op == ULNA_OP_CONV ? i == 0 && !strides_here : !ulna_is_per_channel(inputs[i]))
            inputs[i] = subsample(r, inputs[i], ulna_single_use_producer(inputs[i]), by, depth + 1);
    }
    r->b.name = node->name;
    ulna_tensor *subsampled = ulna_declare_like(r, image);
    return ulna_build_node(&r->b, node->op, strides_here ? &conv : node->attrs, inputs,
                           node->input_count, &subsampled, 1);
}

/* Do only pointwise convolutions read the tensor, all with the strides of `by`? */
static bool is_only_sampled(const ulna_tensor *image, const ulna_window *by) {
    if (image->output_count > 0 || image->use_count > MAX_READERS)
        return false;
    ULNA_FOR_EACH_USE (use, image) {
        ulna_conv_attrs attrs;
        if (use->slot != 0 || !match_conv(use->node, &attrs) || !ulna_is_pointwise(use->node) ||
            !have_same_strides(&attrs.window, by, image->shape.rank - 2))
            return false;
    }
    return true;
}

bool ulna_hoist_strides(ulna_rewriter *r, ulna_node *node) {
    static const ulna_window dense = {.strides = {1, 1, 1}};
    ulna_conv_attrs first;
    if (!match_conv(node, &first) ||
        have_same_strides(&first.window, &dense, ulna_spatial_rank(node)))
        return false;
    ulna_tensor *image = node->inputs[0];
    if (!is_only_sampled(image, &first.window) || !saves_work(r, image->producer, &first.window, 0))
        return false;
    r->b.before = image->producer->next;
    ulna_tensor *subsampled = subsample(r, image, image->producer, &first.window, 0);
    while (image->first_use && r->b.status == ULNA_OK) {
        ulna_node *reader = image->first_use->node;
        ulna_conv_attrs attrs = *(const ulna_conv_attrs *)reader->attrs;
        attrs.window = dense;
        r->b.name = reader->name;
        ULNA_REPLACE(r, reader, ULNA_OP_CONV, &attrs, subsampled, reader->inputs[1],
                     reader->inputs[2]);
    }
    return true;
}
