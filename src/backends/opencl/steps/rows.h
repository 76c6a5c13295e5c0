/* The kernels that work on whole rows, as far as GEMMs and attention need them. */
#ifndef ULNA_OPENCL_STEPS_ROWS_H
#define ULNA_OPENCL_STEPS_ROWS_H

#include "backends/opencl/step.h"
#include "ops/support/walk.h"

/* Appends a launch of a kernel that is built on kernels/rows.cl, for the caller to define. */
ulna_status ocl_add_rows_launch(ocl_launch_list *list, const ocl_kernel *kernel, ocl_operand x,
                                ulna_lines rows, ocl_launch **launch);
/* Unless `mode` is none, replaces `x` by f32 values in the scratch that have been quantized to 8
 * bits and dequantized again. */
ulna_status ocl_quantize_dynamically(ocl_launch_list *list, ulna_dynamic_range mode,
                                     ulna_lines rows, ocl_operand *x);

#endif
