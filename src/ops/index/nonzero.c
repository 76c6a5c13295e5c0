#include "ops/index/nonzero.h"

#include "ops/support/types.h"
#include "ops/support/walk.h"

static inline __attribute__((always_inline)) int flag(const ulna_value *x, int64_t first, int count,
                                                      uint8_t *restrict flags) {
    /* A plain number is zero if it has no bit set, apart from the sign of a float. */
    const size_t bits = x->quant.count > 0 ? 0 : ulna_type_bits(x->type);
    const uint32_t sign = ulna_type_is_float(x->type);
    if (bits == 8) {
        for (int i = 0; i < count; i++)
            flags[i] = ((const uint8_t *)x->data)[first + i] != 0;
    } else if (bits == 16) {
        for (int i = 0; i < count; i++)
            flags[i] = (((const uint16_t *)x->data)[first + i] & UINT16_MAX >> sign) != 0;
    } else if (bits == 32) {
        for (int i = 0; i < count; i++)
            flags[i] = (((const uint32_t *)x->data)[first + i] & UINT32_MAX >> sign) != 0;
    } else if (bits == 64) {
        for (int i = 0; i < count; i++)
            flags[i] = (((const uint64_t *)x->data)[first + i] & UINT64_MAX >> sign) != 0;
    } else {
        for (int i = 0; i < count; i++)
            flags[i] = ulna_value_get(x, first + i) != 0;
    }
    uint16_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += flags[i];
    return sum;
}

/* The compiler vectorizes the loops only where their count is a constant. */
int ulna_flag_nonzero(const ulna_value *x, int64_t first, int count, uint8_t *restrict flags) {
    return count == ULNA_FLAG_CHUNK ? flag(x, first, ULNA_FLAG_CHUNK, flags)
                                    : flag(x, first, count, flags);
}

int64_t ulna_count_nonzero(const ulna_value *x, int64_t first, int64_t end) {
    uint8_t flags[ULNA_FLAG_CHUNK];
    int64_t found = 0;
    for (; first < end; first += ULNA_FLAG_CHUNK)
        found += ulna_flag_nonzero(x, first, (int)ulna_min(end - first, ULNA_FLAG_CHUNK), flags);
    return found;
}

static ulna_status check_nonzero(const ulna_node *node, ulna_error *error) {
    ULNA_TRY(ulna_check_not_complex(node, error));
    return ulna_settle_indices(node->outputs[0], error);
}

static ulna_status infer_nonzero(ulna_call *call) {
    const ulna_value *x = call->inputs[0];
    ulna_value *y = call->outputs[0];
    for (int axis = 0; axis < x->shape.rank; axis++)
        ULNA_TRY(ulna_expect_index_fits(y, x->shape.dims[axis] - 1, call->error));
    int64_t found = ULNA_UNKNOWN;
    if (ulna_has_data(x))
        found = ulna_count_nonzero(x, 0, ulna_shape_count(&x->shape));
    y->shape = (ulna_shape){2, {found, x->shape.rank}};
    return ULNA_OK;
}

static ulna_status run_nonzero(ulna_call *call) {
    const ulna_value *x = call->inputs[0];
    ulna_walk walk = {.shape = x->shape};
    int64_t written = 0;
    ULNA_FOR_EACH_POSITION (i, &walk)
        if (ulna_value_get(x, i) != 0)
            for (int axis = 0; axis < x->shape.rank; axis++)
                ulna_value_set_integer(call->outputs[0], written++, walk.position[axis]);
    return ULNA_OK;
}

const ulna_op_def ulna_nonzero_op = {
    .op = ULNA_OP_NONZERO,
    .name = "nonzero",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 0,
    .check = check_nonzero,
    .infer = infer_nonzero,
    .run = run_nonzero,
    .operations = ulna_count_input_elements,
};
