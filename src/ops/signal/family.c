#include "ops/families.h"
#include "ops/signal/signal.h"
#include "ops/support/types.h"

ulna_status ulna_check_signal(const ulna_node *node, ulna_error *error) {
    if (!ulna_type_is_float(node->inputs[0]->type))
        return ulna_refuse(error, "the signal must be a float, not %s",
                           ulna_type_name(node->inputs[0]->type));
    return ulna_check_arithmetic(node, error);
}

const ulna_op_def *const ulna_signal_ops[] = {&ulna_dft_op, &ulna_magnitude_op, NULL};
