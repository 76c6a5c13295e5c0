#include "ops/support/types.h"

#include <math.h>

ulna_status ulna_check_positive(int64_t number, const char *what, ulna_error *error) {
    if (number <= 0)
        return ulna_refuse(error, "%s must be at least 1, not %" PRId64, what, number);
    return ULNA_OK;
}

ulna_status ulna_check_finite(float number, const char *what, ulna_error *error) {
    return isfinite(number) ? ULNA_OK : ulna_refuse(error, "%s cannot be %g", what, number);
}

static const char *quantized_prefix(const ulna_tensor *tensor) {
    return tensor->quant.count > 0 ? "quantized " : "";
}

ulna_status ulna_check_same_type(const ulna_tensor *a, const ulna_tensor *b, ulna_error *error) {
    if (!b || a->type == b->type || (a->quant.count > 0 && b->quant.count > 0))
        return ULNA_OK;
    return ulna_refuse(error, "the operands' types differ: %s%s and %s%s", quantized_prefix(a),
                       ulna_type_name(a->type), quantized_prefix(b), ulna_type_name(b->type));
}

static bool any_is_complex(ulna_tensor *const *tensors, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tensors[i] && tensors[i]->type == ULNA_COMPLEX64)
            return true;
    return false;
}

ulna_status ulna_check_not_complex(const ulna_node *node, ulna_error *error) {
    if (any_is_complex(node->inputs, node->input_count) ||
        any_is_complex(node->outputs, node->output_count))
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "complex64 can only be moved, or bit-cast to pairs of floats");
    return ULNA_OK;
}

ulna_status ulna_check_weights(const ulna_tensor *x, const ulna_tensor *weights, const char *what,
                               ulna_error *error) {
    if (weights && ulna_type_is_float(x->type) && ulna_tensor_is_plain(weights))
        return ulna_refuse(error, "with a %s input, %s must be float or quantized, not plain %s",
                           ulna_type_name(x->type), what, ulna_type_name(weights->type));
    return ULNA_OK;
}

static bool is_per_tensor(const ulna_quant *quant) {
    return quant->count <= 1;
}

ulna_status ulna_settle_converted(ulna_tensor *output, const ulna_tensor *like, ulna_error *error) {
    if (ulna_is_declared(output)) {
        if ((output->type == ULNA_COMPLEX64) != (like->type == ULNA_COMPLEX64))
            return ulna_refuse(error, "%s cannot become %s", ulna_type_name(like->type),
                               ulna_type_name(output->type));
        return ULNA_OK;
    }
    if (!is_per_tensor(&like->quant))
        return ulna_refuse(error, "the input is quantized per axis or block, so the output's type "
                                  "must be declared");
    output->type = like->type;
    output->quant = like->quant;
    return ULNA_OK;
}

ulna_status ulna_settle_moved(ulna_tensor *output, const ulna_tensor *like, ulna_error *error) {
    if (!is_per_tensor(&like->quant))
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "it cannot move a tensor that is quantized per axis or block; convert "
                         "that first");
    if (!ulna_is_declared(output))
        return ulna_settle_converted(output, like, error);
    if (output->type != like->type)
        return ulna_refuse(error, "it only moves elements, so %s cannot become %s",
                           ulna_type_name(like->type), ulna_type_name(output->type));
    if (!ulna_quant_equal(&output->quant, &like->quant))
        return ulna_refuse(error, "it only moves elements, so the output must have the input's "
                                  "quantization");
    return ULNA_OK;
}

ulna_status ulna_settle_indices(ulna_tensor *output, ulna_error *error) {
    if (!ulna_is_declared(output))
        output->type = ULNA_INT64;
    if (!ulna_type_is_integer(output->type) || output->quant.count > 0)
        return ulna_refuse(error, "the output must hold plain integers, not %s%s",
                           quantized_prefix(output), ulna_type_name(output->type));
    return ULNA_OK;
}

ulna_status ulna_expect_index_fits(const ulna_value *output, int64_t largest, ulna_error *error) {
    if (largest > ulna_type_max(output->type))
        return ulna_refuse(error, "the output's type, %s, cannot hold %" PRId64,
                           ulna_type_name(output->type), largest);
    return ULNA_OK;
}

ulna_status ulna_check_arithmetic(const ulna_node *node, ulna_error *error) {
    ULNA_TRY(ulna_check_not_complex(node, error));
    return ulna_settle_converted(node->outputs[0], node->inputs[0], error);
}

ulna_status ulna_check_movement(const ulna_node *node, ulna_error *error) {
    for (size_t i = 0; i < node->output_count; i++)
        ULNA_TRY(ulna_settle_moved(node->outputs[i], node->inputs[0], error));
    return ULNA_OK;
}

ulna_status ulna_check_real_arithmetic(const ulna_node *node, ulna_error *error) {
    if (ulna_tensor_is_plain(node->inputs[0]))
        return ulna_refuse(error, "the input must be float or quantized, not plain %s",
                           ulna_type_name(node->inputs[0]->type));
    return ulna_check_arithmetic(node, error);
}
