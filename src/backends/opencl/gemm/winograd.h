/* Winograd's F(4x4, 3x3): a convolution as 36 GEMMs with a quarter of the multiplications. */
#ifndef ULNA_OPENCL_GEMM_WINOGRAD_H
#define ULNA_OPENCL_GEMM_WINOGRAD_H

#include "backends/opencl/step.h"
#include "ops/window/geometry.h"

bool ocl_prefers_winograd(const ocl_step *step, const ulna_weight_axes *axes);
ulna_status ocl_pack_winograd(ocl_step *step, const ocl_compiler *compiler,
                              const ulna_weight_axes *axes);
ulna_status ocl_launch_winograd(ocl_launch_list *list, const ulna_window_geometry *geometry);

#endif
