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
    size_t frame_channels;
    size_t channels;
    int64_t source[MAX_CHANNELS];
    float gain[MAX_CHANNELS];
    float offset[MAX_CHANNELS];
    bool moves_channels;
    bool is_channels_first;
} recipe;

static ulna_status find_recipe(const ulna_tensor *input, const ulna_pixel_conversion *conversion,
                               recipe *how, ulna_error *error) {
    static const char *const usual_channels[] = {[1] = "y", [3] = "rgb", [4] = "rgba"};
    *how = (recipe){.is_channels_first = conversion->layout == ULNA_CHANNELS_FIRST};
    if (!how->is_channels_first && conversion->layout != ULNA_CHANNELS_LAST)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "%d is not a layout", conversion->layout);
    int64_t declared = input->shape.dims[how->is_channels_first ? 1 : 3];
    const char *model = conversion->model_channels;
    if (!model && declared <= MAX_CHANNELS)
        model = usual_channels[declared == ULNA_UNKNOWN ? 3 : declared];
    how->channels = model ? strlen(model) : 0;
    if (input->shape.rank != IMAGE_RANK || how->channels == 0 || how->channels > MAX_CHANNELS ||
        (declared != ULNA_UNKNOWN && declared != (int64_t)how->channels))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "the input '%s' is %s, which is not a batch of pictures with the channels "
                         "(%s) %s",
                         input->name, ulna_shape_text(&input->shape).text,
                         model ? model : "up to 4", how->is_channels_first ? "first" : "last");

    const char *frame = conversion->frame_channels ? conversion->frame_channels : model;
    how->frame_channels = strlen(frame);
    how->moves_channels = how->frame_channels != how->channels;
    for (size_t i = 0; i < how->channels; i++) {
        const char letter[] = {model[i], '\0'};
        const char *found = strcasestr(frame, letter);
        if (!found)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "the input '%s' takes the channels '%s', but frames have '%s'",
                             input->name, model, frame);
        how->source[i] = found - frame;
        how->moves_channels |= how->source[i] != (int64_t)i;
        how->gain[i] = conversion->deviation[i] == 0 ? 1 : 1 / conversion->deviation[i];
        how->offset[i] = -conversion->mean[i] * how->gain[i];
        if (!isfinite(how->offset[i]) || !isnormal(how->gain[i]))
            return ulna_fail(error, ULNA_ERROR_ARGUMENT, "a mean or deviation is not finite");
    }
    return ULNA_OK;
}

static ulna_shape frame_shape(const ulna_shape *shape, const recipe *how) {
    if (shape->rank != IMAGE_RANK)
        return *shape;
    const int64_t *sides = &shape->dims[how->is_channels_first ? 2 : 1];
    return (ulna_shape){IMAGE_RANK,
                        {shape->dims[0], sides[0], sides[1], (int64_t)how->frame_channels}};
}

static ulna_tensor *build_conversion(ulna_builder *b, ulna_tensor *frames, const ulna_tensor *input,
                                     const recipe *how) {
    ulna_shape each_channel = {1, {(int64_t)how->channels}};
    ulna_tensor *x = frames;
    if (how->moves_channels)
        x = gather(b, x, -1, ulna_build_integers(b, how->source, how->channels));
    x = convert(b, x, ULNA_FLOAT32);
    x = multiply(b, x, ulna_build_constant(b, ULNA_FLOAT32, each_channel, how->gain));
    x = add(b, x, ulna_build_constant(b, ULNA_FLOAT32, each_channel, how->offset));
    if (how->is_channels_first)
        x = to_channels_first(b, x, IMAGE_RANK, NULL);
    if (input->type == ULNA_FLOAT32)
        return x;
    return ULNA_BUILD_INTO(b, ulna_build_declare(b, input->type, &input->quant), ULNA_OP_CONVERT,
                           NULL, x);
}

static ulna_status replace_input(ulna_graph *graph, size_t index, const recipe *how,
                                 ulna_error *error) {
    ulna_tensor *input = graph->inputs[index].tensor;
    ulna_tensor_desc desc = {sizeof desc, input->name, ULNA_UINT8,
                             .shape = frame_shape(&input->shape, how)};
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
    port->hint = frame_shape(&port->hint, how);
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
