#include "conformance/sketch.h"

#include "support/fail.h"
#include "support/value.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_CHANNELS = 512
};

/* A tensor's description, with room for what it points to. */
typedef struct outline {
    ulna_tensor_desc desc;
    float scales[MOST_CHANNELS];
    int32_t zero_points[MOST_CHANNELS];
} outline;

int between(sketch *s, int low, int high) {
    return low + (int)(nrand48(s->seed) % (high - low + 1));
}

void fill(sketch *s, const ulna_value *value, double low, double high) {
    int64_t count = ulna_shape_count(&value->shape);
    for (int64_t i = 0; i < count; i++)
        ulna_value_set(value, i, low + (high - low) * erand48(s->seed));
}

int some_channels(sketch *s) {
    return between(s, 0, 2) == 0 ? PICK(s, 4, 8, 16, 32) : between(s, 1, 37);
}

static bool is_quantized(ulna_type type) {
    return type == ULNA_INT8 || type == ULNA_UINT8 || type == ULNA_INT16;
}

static void describe_as(outline *tensor, ulna_type type, ulna_shape shape, int64_t scale_count,
                        int axis) {
    tensor->desc = (ulna_tensor_desc){
        .size = sizeof tensor->desc,
        .type = type,
        .shape = shape,
        .quant = {scale_count, axis, 0, tensor->scales, tensor->zero_points},
    };
    for (int64_t i = 0; i < scale_count; i++)
        tensor->zero_points[i] = 0;
}

static void describe_activation(sketch *s, outline *tensor, ulna_type type, ulna_shape shape) {
    describe_as(tensor, type, shape, is_quantized(type), 0);
    tensor->scales[0] = (float)(0.02 + 0.01 * erand48(s->seed)) / (type == ULNA_INT16 ? 256 : 1);
    if (ulna_type_bits(type) == 8)
        tensor->zero_points[0] = between(s, -20, 20) + (type == ULNA_UINT8 ? 128 : 0);
}

static ulna_tensor *add(sketch *s, const ulna_tensor_desc *desc,
                        ulna_status (*adder)(ulna_graph *, const ulna_tensor_desc *, ulna_tensor **,
                                             ulna_error *)) {
    ulna_error error;
    ulna_tensor *tensor = NULL;
    require(adder(s->graph, desc, &tensor, &error), &error);
    return tensor;
}

ulna_tensor *add_input(sketch *s, ulna_shape shape, int dynamic_axes) {
    outline input;
    describe_activation(s, &input, s->type, shape);
    s->inputs[ulna_graph_input_count(s->graph)] = (sketch_input){shape, dynamic_axes};
    return add(s, &input.desc, ulna_graph_add_input);
}

ulna_tensor *add_image(sketch *s, int channels) {
    int batch = PICK(s, 1, 1, 2);
    int height = between(s, 9, 14);
    return add_input(s, SHAPE(batch, height, between(s, 9, 19), channels), 3);
}

ulna_tensor *add_input_like(sketch *s, const ulna_tensor *x) {
    size_t index = 0;
    while (ulna_graph_input(s->graph, index) != x)
        index++;
    return add_input(s, x->shape, s->inputs[index].dynamic_axes);
}

static ulna_tensor *add_random(sketch *s, ulna_tensor_desc desc, double low, double high) {
    ulna_value value = value_create(desc.type, &desc.shape);
    value.quant = desc.quant;
    fill(s, &value, low, high);
    desc.data = value.data;
    ulna_tensor *tensor = add(s, &desc, ulna_graph_add_constant);
    value_free(&value);
    return tensor;
}

ulna_tensor *add_operand(sketch *s, ulna_shape shape, double low, double high) {
    outline operand;
    describe_activation(s, &operand, s->type, shape);
    return add_random(s, operand.desc, low, high);
}

/* As in TFLite: uint8 has one scale and a zero point, and the others a scale for each channel. */
ulna_tensor *add_weights(sketch *s, ulna_shape shape, int axis) {
    double bound = sqrt((double)shape.dims[axis] / (double)ulna_shape_count(&shape));
    outline weights;
    if (s->type == ULNA_UINT8) {
        describe_as(&weights, ULNA_UINT8, shape, 1, 0);
        weights.zero_points[0] = between(s, 118, 138);
    } else if (is_quantized(s->type)) {
        describe_as(&weights, ULNA_INT8, shape, shape.dims[axis], axis);
    } else {
        describe_as(&weights, s->type, shape, 0, 0);
    }
    for (int64_t i = 0; i < weights.desc.quant.count; i++)
        weights.scales[i] = (float)(bound / 127 * (1 + erand48(s->seed) / 2));
    return add_random(s, weights.desc, -bound, bound);
}

ulna_tensor *add_bias(sketch *s, const ulna_tensor *x, const ulna_tensor *weights, int channels) {
    ulna_type sum = s->type == ULNA_INT16 ? ULNA_INT64 : ULNA_INT32;
    outline bias;
    describe_as(&bias, is_quantized(s->type) ? sum : s->type, SHAPE(channels), weights->quant.count,
                0);
    for (int64_t i = 0; i < weights->quant.count; i++)
        bias.scales[i] = x->quant.scales[0] * weights->quant.scales[i];
    return add_random(s, bias.desc, -0.5, 0.5);
}

ulna_tensor *add_integers(sketch *s, ulna_shape shape, const int64_t *integers) {
    ulna_tensor_desc desc = {sizeof desc, .type = ULNA_INT64, .shape = shape, .data = integers};
    return add(s, &desc, ulna_graph_add_constant);
}

ulna_tensor *declare(sketch *s, ulna_type type) {
    outline result;
    describe_activation(s, &result, type, (ulna_shape){.rank = ULNA_UNKNOWN});
    return add(s, &result.desc, ulna_graph_add_tensor);
}

ulna_tensor *add_node(sketch *s, ulna_node_desc desc) {
    ulna_tensor *result = NULL;
    desc.size = sizeof desc;
    if (!desc.outputs) {
        desc.outputs = &result;
        desc.output_count = 1;
    }
    ulna_error error;
    require(ulna_graph_add_node(s->graph, &desc, &error), &error);
    return desc.outputs[0];
}

void add_outputs(sketch *s) {
    ulna_error error;
    for (const ulna_node *node = ulna_graph_first_node(s->graph); node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i]->use_count == 0)
                require(ulna_graph_add_output(s->graph, node->outputs[i], NULL, &error), &error);
}
