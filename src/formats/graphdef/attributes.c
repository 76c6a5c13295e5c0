/* Refusing a node whose lowering has passed over an attribute that could change its results. */
#include "formats/graphdef/operators.h"

/* clang-format off */
static const char *const harmless[] = {
    /* They repeat what the inputs say. */
    "N", "T", "Tin", "Tout", "shape",
    /* They are read, but not as options. */
    "f", "message", "value",
    /* They are read wherever another attribute gives them a meaning. */
    "explicit_paddings", "narrow_range",
    /* They tell TensorFlow how to run it, or to train it. */
    "config", "config_proto", "executor_type", "use_cudnn_on_gpu",
    "exponential_avg_factor", "grad_a", "grad_b", "grad_x", "grad_y",
    /* It says how much an assertion prints. */
    "summarize",
    /* They waive a check or an order, which Ulna keeps all the same. */
    "sorted", "validate_indices",
};
/* clang-format on */

static bool is_among(ulna_pb_bytes name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ulna_pb_equals(name, names[i]))
            return true;
    return false;
}

void ulna_graphdef_refuse_unread_attributes(const ulna_graphdef_op *op) {
    ulna_pb_cursor cursor = ulna_pb_open(op->node->message);
    ulna_pb_bytes name;
    for (ulna_pb_field value; ulna_graphdef_next_attribute(&cursor, &name, &value);) {
        /* A leading underscore marks a tool's note. Types are the inputs', or have been read. */
        bool is_note = name.size > 0 && name.data[0] == '_';
        if (!is_note && value.number != ULNA_GRAPHDEF_TYPE &&
            !is_among(name, op->asked, op->asked_count) &&
            !is_among(name, harmless, ULNA_COUNT_OF(harmless))) {
            ulna_build_fail(op->op.b, ULNA_ERROR_UNSUPPORTED, "attribute '%.*s' is not supported",
                            (int)ulna_min((int64_t)name.size, INT16_MAX), name.data);
            return;
        }
    }
}
