/* Compiling the conversion of camera frames into a graph. */
#include <math.h>
#include <string.h>

#include "graph/expressions.h"

enum {
    IMAGE_RANK = 4,
    MAX_CHANNELS = 4
};

/* How each of the model's channels follows from a frame. */
typedef struct recipe {
    ulna_read_frame_attrs attrs;
    size_t frame_channels;
    bool moves_channels;
    bool is_channels_first;
} recipe;

/* Whether a frame differs from the model's input by more than its channels. */
static bool needs_sampling(const recipe *how) {
    const ulna_read_frame_attrs *attrs = &how->attrs;
    return attrs->format != ULNA_FRAME_PACKED || attrs->fit != ULNA_FIT_NONE || attrs->width != 0 ||
           attrs->height != 0;
}

static ulna_status find_size(const ulna_tensor *input, recipe *how, ulna_error *error) {
    ulna_read_frame_attrs *attrs = &how->attrs;
    const int64_t *sides = &input->shape.dims[how->is_channels_first ? 2 : 1];
    const int32_t stated[] = {attrs->height, attrs->width};
    for (int axis = 0; axis < 2; axis++) {
        if (attrs->fit != ULNA_FIT_NONE && (sides[axis] < 1 || sides[axis] > INT32_MAX))
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "the input '%s' is %s; give it a height and width to fit frames to",
                             input->name, ulna_shape_text(&input->shape).text);
        if (attrs->fit == ULNA_FIT_NONE && stated[axis] != 0 && sides[axis] != ULNA_UNKNOWN &&
            sides[axis] != stated[axis])
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "the input '%s' is %s, so pictures of another size need a fit",
                             input->name, ulna_shape_text(&input->shape).text);
        attrs->size[axis] = attrs->fit == ULNA_FIT_NONE ? 0 : (int32_t)sides[axis];
    }
    return ULNA_OK;
}

static ulna_status find_recipe(const ulna_tensor *input, const ulna_pixel_conversion *conversion,
                               recipe *how, ulna_error *error) {
    static const char *const usual_channels[] = {[1] = "y", [3] = "rgb", [4] = "rgba"};
    /* In a program from before there were fits, `fill` is the struct's padding. */
    *how = (recipe){.attrs = {conversion->format, conversion->color_space, conversion->fit,
                              .width = conversion->width, .height = conversion->height,
                              .fill = conversion->fit == ULNA_FIT_LETTERBOX ? conversion->fill : 0},
                    .is_channels_first = conversion->layout == ULNA_CHANNELS_FIRST};
    ulna_read_frame_attrs *attrs = &how->attrs;
    if (!how->is_channels_first && conversion->layout != ULNA_CHANNELS_LAST)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "%d is not a layout", conversion->layout);
    int64_t declared = input->shape.dims[how->is_channels_first ? 1 : 3];
    const char *model = conversion->model_channels;
    if (!model && declared <= MAX_CHANNELS)
        model = usual_channels[declared == ULNA_UNKNOWN ? 3 : declared];
    const size_t channels = model ? strlen(model) : 0;
    if (input->shape.rank != IMAGE_RANK || channels == 0 || channels > MAX_CHANNELS ||
        (declared != ULNA_UNKNOWN && declared != (int64_t)channels))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "the input '%s' is %s, which is not a batch of pictures with the channels "
                         "(%s) %s",
                         input->name, ulna_shape_text(&input->shape).text,
                         model ? model : "up to 4", how->is_channels_first ? "first" : "last");

    const bool is_yuv = attrs->format != ULNA_FRAME_PACKED;
    if (is_yuv && conversion->frame_channels)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "YUV frames take no order of channels");
    const char *frame = is_yuv                       ? "rgby"
                        : conversion->frame_channels ? conversion->frame_channels
                                                     : model;
    attrs->channel_count = (int32_t)channels;
    how->frame_channels = strlen(frame);
    how->moves_channels = how->frame_channels != channels;
    for (size_t i = 0; i < channels; i++) {
        const char letter[] = {model[i], '\0'};
        const char *found = strcasestr(frame, letter);
        if (!found)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "the input '%s' takes the channels '%s', but frames have '%s'",
                             input->name, model, frame);
        attrs->sources[i] = (int32_t)(found - frame);
        how->moves_channels |= found != frame + i;
        attrs->gains[i] = conversion->deviation[i] == 0 ? 1 : 1 / conversion->deviation[i];
        attrs->offsets[i] = -conversion->mean[i] * attrs->gains[i];
        if (!isfinite(attrs->offsets[i]) || !isnormal(attrs->gains[i]))
            return ulna_fail(error, ULNA_ERROR_ARGUMENT, "a mean or deviation is not finite");
    }
    return find_size(input, how, error);
}

/* The frames for an input of this shape. Where they may have any size, it is left dynamic, unless
 * this `is_hint`: that gives a size which does. */
static ulna_shape frame_shape(const ulna_shape *shape, const recipe *how, bool is_hint) {
    if (shape->rank != IMAGE_RANK)
        return *shape;
    const ulna_read_frame_attrs *attrs = &how->attrs;
    const int64_t *sides = &shape->dims[how->is_channels_first ? 2 : 1];
    const int32_t stated[] = {attrs->height, attrs->width};
    ulna_shape frames = {IMAGE_RANK,
                         {shape->dims[0], sides[0], sides[1], (int64_t)how->frame_channels}};
    int64_t *rows = &frames.dims[1], *columns = &frames.dims[2];
    for (int axis = 0; axis < 2; axis++)
        if (is_hint)
            rows[axis] = stated[axis] > 0 ? stated[axis] : sides[axis] > 0 ? sides[axis] : 2;
        else if (attrs->fit != ULNA_FIT_NONE || stated[axis] != 0)
            rows[axis] = ULNA_UNKNOWN;
    if (attrs->format == ULNA_FRAME_PACKED)
        return frames;
    if (is_hint)
        *columns += *columns % 2;
    frames.dims[3] = attrs->format == ULNA_FRAME_YUYV ? 2 : 0;
    if (attrs->format != ULNA_FRAME_YUYV) {
        frames.rank--;
        *rows += *rows == ULNA_UNKNOWN ? 0 : ulna_min(ulna_divide_up(*rows, 2), INT32_MAX);
    }
    return frames;
}

/* Plain elementwise nodes, which back ends fuse as they like. */
static ulna_tensor *scale_channels(ulna_builder *b, ulna_tensor *x, const recipe *how) {
    const ulna_read_frame_attrs *attrs = &how->attrs;
    const ulna_shape each_channel = {1, {attrs->channel_count}};
    if (how->moves_channels)
        x = gather(b, x, -1, ulna_build_constant(b, ULNA_INT32, each_channel, attrs->sources));
    x = convert(b, x, ULNA_FLOAT32);
    x = multiply(b, x, ulna_build_constant(b, ULNA_FLOAT32, each_channel, attrs->gains));
    return add(b, x, ulna_build_constant(b, ULNA_FLOAT32, each_channel, attrs->offsets));
}

static ulna_tensor *build_conversion(ulna_builder *b, ulna_tensor *frames, const ulna_tensor *input,
                                     const recipe *how) {
    /* A scale for each channel is left to a CONVERT. */
    const bool samples_to_input = input->quant.count <= 1;
    ulna_tensor *x =
        needs_sampling(how)
            ? ULNA_BUILD_INTO(
                  b, samples_to_input ? ulna_build_declare(b, input->type, &input->quant) : NULL,
                  ULNA_OP_READ_FRAME, &how->attrs, frames)
            : scale_channels(b, frames, how);
    if (how->is_channels_first)
        x = to_channels_first(b, x, IMAGE_RANK, NULL);
    if (type_of(x) == input->type)
        return x;
    return ULNA_BUILD_INTO(b, ulna_build_declare(b, input->type, &input->quant), ULNA_OP_CONVERT,
                           NULL, x);
}

static ulna_status replace_input(ulna_graph *graph, size_t index, const recipe *how,
                                 ulna_error *error) {
    ulna_tensor *input = graph->inputs[index].tensor;
    ulna_tensor_desc desc = {sizeof desc, input->name, ULNA_UINT8,
                             .shape = frame_shape(&input->shape, how, false)};
    ulna_tensor *frames;
    ULNA_TRY(ulna_graph_add_input(graph, &desc, &frames, error));
    graph->input_count--; /* it takes over the old input's port */

    ulna_error detail;
    ulna_builder b = {graph, &detail, .name = "pixels", .before = graph->first_node};
    ulna_tensor *converted = build_conversion(&b, frames, input, how);
    if (b.status != ULNA_OK) {
        while (graph->first_node != b.before)
            ulna_node_remove(b.before ? b.before->previous : graph->last_node);
        frames->is_input = false;
        return ulna_fail(error, b.status, "%s", detail.message);
    }
    ulna_tensor_replace_uses(input, converted);
    input->is_input = false;
    ulna_port *port = &graph->inputs[index];
    port->tensor = frames;
    const bool has_hint = port->hint.rank == IMAGE_RANK;
    if (has_hint || needs_sampling(how)) {
        port->hint = frame_shape(has_hint ? &port->hint : &input->shape, how, true);
        port->hint.dims[0] = port->hint.dims[0] == ULNA_UNKNOWN ? 1 : port->hint.dims[0];
    }
    return ulna_graph_infer(graph, error);
}

ulna_status ulna_graph_accept_pixels(ulna_graph *graph, size_t index,
                                     const ulna_pixel_conversion *conversion, ulna_error *error) {
    if (!graph || index >= graph->input_count)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the graph has no input %zu", index);
    ulna_pixel_conversion full;
    recipe how;
    ULNA_TRY(ULNA_READ_SIZED(ulna_pixel_conversion, &full, conversion, error));
    ULNA_TRY(find_recipe(graph->inputs[index].tensor, &full, &how, error));
    return replace_input(graph, index, &how, error);
}
