/* Activation functions. */
#include "formats/onnx/lowering.h"

/* A second input is a bias. */
static ulna_tensor *lower_plain(ulna_onnx_node *n) {
    ulna_tensor *bias = n->row->max_inputs > 1 ? n->inputs[1] : NULL;
    return unary(n->b, (ulna_unary_kind)n->row->variant, add_optional(n->b, n->inputs[0], bias));
}

static ulna_tensor *lower_relu(ulna_onnx_node *n) {
    return clamp(n->b, n->inputs[0], 0, INFINITY);
}

static ulna_tensor *lower_leaky_relu(ulna_onnx_node *n) {
    float alpha = ulna_onnx_float(n, "alpha", 0.01F);
    return unary_with(n->b, ULNA_UNARY_LEAKY_RELU, n->inputs[0], alpha, 0);
}

static ulna_tensor *lower_prelu(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0], *slope = n->inputs[1];
    if (n->opset < 7 && slope->shape.rank == 1 && count_of(slope) != 1)
        slope = along_axis(n->b, slope, x, 1);
    return binary(n->b, ULNA_BINARY_PRELU, x, slope);
}

static ulna_tensor *lower_elu(ulna_onnx_node *n) {
    return unary_with(n->b, ULNA_UNARY_ELU, n->inputs[0], ulna_onnx_float(n, "alpha", 1), 0);
}

static ulna_tensor *lower_selu(ulna_onnx_node *n) {
    float alpha = ulna_onnx_float(n, "alpha", 1.67326319F);
    ulna_tensor *y = unary_with(n->b, ULNA_UNARY_ELU, n->inputs[0], alpha, 0);
    return times(n->b, y, ulna_onnx_float(n, "gamma", 1.05070102F));
}

static ulna_tensor *lower_celu(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    float alpha = ulna_onnx_float(n, "alpha", 1);
    ulna_tensor *scaled = with_number(b, ULNA_BINARY_DIV, x, alpha);
    if (alpha > 0)
        return times(b, unary_with(b, ULNA_UNARY_ELU, scaled, 1, 0), alpha);
    ulna_tensor *tail = times(b, plus(b, unary(b, ULNA_UNARY_EXP, scaled), -1), alpha);
    return choose(b, with_number(b, ULNA_BINARY_GREATER, x, 0), x, tail);
}

static ulna_tensor *lower_hard_sigmoid(ulna_onnx_node *n) {
    return unary_with(n->b, ULNA_UNARY_HARD_SIGMOID, n->inputs[0],
                      ulna_onnx_float(n, "alpha", 0.2F), ulna_onnx_float(n, "beta", 0.5F));
}

static ulna_tensor *lower_thresholded_relu(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0];
    float alpha = ulna_onnx_float(n, "alpha", 1);
    return zero_unless(n->b, with_number(n->b, ULNA_BINARY_GREATER, x, alpha), x);
}

static ulna_tensor *lower_shrink(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = as_working_float(b, n->inputs[0]);
    float bias = ulna_onnx_float(n, "bias", 0), limit = ulna_onnx_float(n, "lambd", 0.5F);
    ulna_tensor *rest =
        zero_unless(b, with_number(b, ULNA_BINARY_GREATER, x, limit), plus(b, x, -bias));
    ulna_tensor *y = choose(b, with_number(b, ULNA_BINARY_LESS, x, -limit), plus(b, x, bias), rest);
    return cast_like(b, y, n->inputs[0]);
}

static ulna_tensor *lower_mish(ulna_onnx_node *n) {
    ulna_tensor *soft = unary(n->b, ULNA_UNARY_SOFTPLUS, n->inputs[0]);
    return multiply(n->b, n->inputs[0], unary(n->b, ULNA_UNARY_TANH, soft));
}

/* The gated forms multiply by a second input. */
static ulna_tensor *gate(const ulna_onnx_node *n, ulna_tensor *y) {
    return n->row->max_inputs > 1 ? multiply(n->b, y, n->inputs[1]) : y;
}

static ulna_tensor *lower_gelu(ulna_onnx_node *n) {
    bool is_tanh = ULNA_ONNX_CHOICE(n, "approximate", "none", "tanh");
    return gate(n, unary(n->b, is_tanh ? ULNA_UNARY_GELU_TANH : ULNA_UNARY_GELU, n->inputs[0]));
}

static ulna_tensor *swish(ulna_builder *b, ulna_tensor *x, float alpha) {
    if (alpha == 1)
        return unary(b, ULNA_UNARY_SILU, x);
    return multiply(b, x, unary(b, ULNA_UNARY_SIGMOID, times(b, x, alpha)));
}

static ulna_tensor *lower_swish(ulna_onnx_node *n) {
    return gate(n, swish(n->b, n->inputs[0], ulna_onnx_float(n, "alpha", 1)));
}

static ulna_tensor *lower_quick_gelu(ulna_onnx_node *n) {
    return swish(n->b, n->inputs[0], ulna_onnx_float(n, "alpha", 1.702F));
}

const ulna_onnx_row ulna_onnx_activation_rows[] = {
    {"Celu", lower_celu, 1, 1, 0},
    {"Elu", lower_elu, 1, 1, 0},
    {"GeGLU", lower_gelu, 2, 2, 0},
    {"Gelu", lower_gelu, 1, 1, 0},
    {"HardSigmoid", lower_hard_sigmoid, 1, 1, 0},
    {"HardSwish", lower_plain, 1, 1, ULNA_UNARY_HARD_SWISH},
    {"LeakyRelu", lower_leaky_relu, 1, 1, 0},
    {"Mish", lower_mish, 1, 1, 0},
    {"PRelu", lower_prelu, 2, 2, 0},
    {"Relu", lower_relu, 1, 1, 0},
    {"Selu", lower_selu, 1, 1, 0},
    {"Shrink", lower_shrink, 1, 1, 0},
    {"Sigmoid", lower_plain, 1, 1, ULNA_UNARY_SIGMOID},
    {"Softplus", lower_plain, 1, 1, ULNA_UNARY_SOFTPLUS},
    {"Softsign", lower_plain, 1, 1, ULNA_UNARY_SOFTSIGN},
    {"SwiGLU", lower_swish, 2, 2, 0},
    {"Swish", lower_swish, 1, 1, 0},
    {"Tanh", lower_plain, 1, 1, ULNA_UNARY_TANH},
    {"ThresholdedRelu", lower_thresholded_relu, 1, 1, 0},
    {"com.microsoft:BiasGelu", lower_plain, 2, 2, ULNA_UNARY_GELU},
    {"com.microsoft:FastGelu", lower_plain, 1, 2, ULNA_UNARY_GELU_TANH},
    {"com.microsoft:Gelu", lower_plain, 1, 1, ULNA_UNARY_GELU},
    {"com.microsoft:QuickGelu", lower_quick_gelu, 1, 1, 0},
    {0},
};
