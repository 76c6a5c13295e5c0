/* A layer or RMS norm that rides in the dense layer after it. */
#ifndef ULNA_OPENCL_GEMM_NORMALIZATION_H
#define ULNA_OPENCL_GEMM_NORMALIZATION_H

#include "backends/opencl/gemm/weights.h"

/* Takes in the norm that makes a step's x, if it runs along the last axis, has no other reader, and
 * has constant factors for each channel. Gives false, and changes nothing, if there is none. */
bool ocl_fuse_normalization(ocl_step *step, const ocl_compiler *compiler);

/* The factor that such a norm gives row `k` of the weights. */
double ocl_norm_scale(const ocl_step *step, int64_t k);
/* Completes a packing for kernels/staged_normalization.cl: gives each column's sum, and adds to its
 * bias what the norm's own turns into. */
void ocl_fold_normalization(const ocl_packing *packing, const ocl_compiler *compiler, float *sums,
                            float *bias);

#endif
