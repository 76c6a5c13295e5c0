/* Launching kernels/gemm.cl, a batched GEMM: y[row][column] = sum of x[row][k] * w[k][column]. */
#ifndef ULNA_OPENCL_GEMM_GEMM_H
#define ULNA_OPENCL_GEMM_GEMM_H

#include "backends/opencl/gemm/weights.h"
#include "backends/opencl/steps/views.h"
#include "ops/window/geometry.h"

/* A stack of matrices. A line is a row of x or y, or a column of w. Strides count elements. */
typedef struct ocl_matrices {
    ocl_operand operand;
    ocl_view starts; /* the offset of each matrix in the batch */
    int64_t line_stride, depth_stride;
} ocl_matrices;

/* Row i and phase p of a transposed convolution make the pixel at i * stride + p - crop. */
typedef struct ocl_scatter {
    int64_t strides[3], crops[3], extent[3];
    bool has_gaps;                  /* some phase lacks a tap of the window that all share */
    int64_t sizes[3], dilations[3]; /* of the whole filter */
} ocl_scatter;

typedef struct ocl_gemm {
    int64_t batches, rows, columns;
    int64_t channels; /* the depth, or with a window that of one tap */
    ocl_matrices x, w;
    ocl_matrices y;             /* if its operand is absent, it is the step's result */
    const ocl_weights *weights; /* in place of `w`, or NULL */
    const ulna_normalize_attrs *normalization; /* that the weights are packed for, or NULL */

    /* Unless this is NULL, the GEMM is a convolution: the lines of x are pixels, and each row is
     * the window of one output pixel, which the kernel gathers as it goes (implicit im2col). */
    const ulna_window_geometry *window;
    int64_t image_stride;
    const ocl_scatter *scatter; /* or NULL */

    /* The rest is used only without `weights`. */
    double largest_term; /* as in ocl_weights */
    const float *factor; /* multiplies the sums, unless NULL */
    ocl_operand addend;  /* optional, and added after that */
    ocl_view addend_view;
} ocl_gemm;

ulna_status ocl_add_gemm(ocl_launch_list *list, const ocl_gemm *gemm);

/* The offsets of `count` matrices that lie `stride` apart. */
static inline ocl_view ocl_stack_of(int64_t count, int64_t stride) {
    ocl_view starts = {0};
    ocl_view_add(&starts, count, stride);
    return starts;
}

#endif
