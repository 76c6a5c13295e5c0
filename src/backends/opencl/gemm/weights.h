/* Constant weights, packed on the device as a batch of [depth][column] matrices. */
#ifndef ULNA_OPENCL_GEMM_WEIGHTS_H
#define ULNA_OPENCL_GEMM_WEIGHTS_H

#include "backends/opencl/step.h"

enum {
    /* For tensor cores, this many neighbours along the depth lie together. */
    OCL_TENSOR_CORE_K_BLOCK = 8
};

typedef struct ocl_weights {
    ocl_operand w;
    /* For each column of each matrix. The sums are scaled if x or w is in steps. */
    ocl_operand scales, bias;
    float output_scale; /* of the node's output, if scaling gives the sums in those; else 0 */
    int64_t stride;     /* the columns, with padding */
    /* If both operands are in steps and a sum could pass 2^24: the largest product. Otherwise 0. */
    double largest_term;
    bool is_for_tensor_cores, is_winograd;
} ocl_weights;

/* How the second input of a step's node is seen as such matrices. */
typedef struct ocl_filters {
    int64_t batches, depth, columns;
    int64_t phases;   /* neighbouring matrices that have the same bias */
    int64_t channels; /* that lie together in x; 0 if tensor cores are no use */
    /* Of the tensor's axis that the columns run along. */
    int64_t column_stride, column_axis_length;
    /* The index of the first column's element, or -1 for a row of zeros. */
    int64_t (*locate)(const void *context, int64_t batch, int64_t k);
    const void *context;
} ocl_filters;

bool ocl_suits_tensor_cores(const ocl_step *step, int64_t channels);

/* Declines a quantised product whose float32 sums could be a step out. If it `can_carry`, its
 * factors are whole steps, and the kernel can keep the sums exact. */
ulna_status ocl_check_sums(const ulna_node *node, int64_t depth, bool can_carry,
                           ulna_error *reason);
/* Are the weights bytes, with one zero point, and one scale for each column? */
bool ocl_can_centre(const ulna_tensor *weights, const ocl_filters *filters);

/* Sets `step->weights`. */
ulna_status ocl_pack_weights(ocl_step *step, const ocl_compiler *compiler,
                             const ocl_filters *filters);

/* The same for a caller that fills the matrices itself: `task` is called for each index below
 * `task_count`, with an ocl_packing. */
typedef struct ocl_packing {
    const ocl_filters *filters;
    ulna_value source;
    bool is_centred; /* `source` lacks its scales */
    ocl_weights weights;
    void *matrices;              /* zeros at first */
    _Atomic int64_t *magnitudes; /* unless NULL, gets the sum of those of each column's steps */
} ocl_packing;

ulna_status ocl_pack_with(ocl_step *step, const ocl_compiler *compiler, ocl_packing *packing,
                          ulna_task_fn *task, int64_t task_count);

/* The step's x, in steps if the weights' scales include its own. */
ocl_operand ocl_input_for_weights(const ocl_launch_list *list);
/* Has a launch, whose sums have been scaled and shifted, make the step's output. */
void ocl_store_scaled_sums(const ocl_launch_list *list, ocl_launch *launch);

#endif
