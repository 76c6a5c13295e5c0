/* What products need of the kernels that work on whole rows. */
#ifndef ULNA_OPENCL_STEPS_ROWS_H
#define ULNA_OPENCL_STEPS_ROWS_H

#include "backends/opencl/step.h"
#include "ops/support/walk.h"

/* Works in place. */
ulna_status ocl_add_attention_softmax(ocl_plan *plan, ocl_operand x, ulna_lanes rows);
/* Replaces `x` by floats in the scratch that have been rounded as `mode` asks, if it asks. */
ulna_status ocl_round_dynamically(ocl_plan *plan, ulna_dynamic_range mode, ulna_lanes rows,
                                  ocl_operand *x);

#endif
