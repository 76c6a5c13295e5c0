/* Constant weights, packed on the device as a batch of [depth][column] matrices. */
#ifndef ULNA_OPENCL_GEMM_WEIGHTS_H
#define ULNA_OPENCL_GEMM_WEIGHTS_H

#include "backends/opencl/step.h"

enum {
    /* For tensor cores, this many f16 neighbours along the depth are packed together. */
    OCL_TENSOR_CORE_K_BLOCK = 8
};

typedef struct ocl_weights {
    ocl_operand w;
    /* These have an entry for each column of each matrix. There are scales only if x or w is
     * multiplied as centred values (stored - zero point). */
    ocl_operand scales, bias;
    float output_scale; /* of the node's output, if `scales` give centred values of that; else 0 */
    int64_t depth, stride; /* the rows and the columns, with padding */
    /* If both operands are centred values and a sum could pass 2^24, this is the largest product of
     * two of them. Otherwise it is 0. */
    double largest_term;
    bool is_for_tensor_cores, is_winograd;
} ocl_weights;

/* How the second input of a step's node is seen as such matrices. */
typedef struct ocl_filters {
    int64_t batches, depth, columns;
    int64_t phases;   /* how many neighbouring matrices have the same bias */
    int64_t channels; /* how many of x's elements are contiguous; 0 rules out tensor cores */
    /* The stride and the length of the tensor's axis that the columns run along. */
    int64_t column_stride, column_axis_length;
    /* Gives the index of a row's first element in the tensor, or -1 for a row of zeros. */
    int64_t (*locate)(const void *context, int64_t batch, int64_t k);
    const void *context;
} ocl_filters;

bool ocl_suits_tensor_cores(const ocl_step *step, int64_t channels);

/* Declines a quantized GEMM whose f32 sums could be out by 1 LSB. If it `can_carry`, its operands
 * are centred values, and the kernel can keep the sums exact. */
ulna_status ocl_check_sums(const ulna_node *node, int64_t depth, bool can_carry,
                           ulna_error *reason);
/* Can the weights be multiplied as centred values: are they 8-bit, with one zero point, and at most
 * one scale for each column? */
bool ocl_can_centre(const ulna_tensor *weights, const ocl_filters *filters);

/* Packs and uploads the weights, and sets `step->weights`. */
ulna_status ocl_pack_weights(ocl_step *step, const ocl_compiler *compiler,
                             const ocl_filters *filters);

/* ocl_pack_with() does the same for a caller that fills the matrices itself: `task` is called for
 * each index below `task_count`, with an ocl_packing. */
typedef struct ocl_packing {
    const ocl_filters *filters;
    ulna_value source;
    bool is_centred;      /* `source` has a scale of 1 */
    const ocl_step *step; /* if that has siblings, each is the source of one matrix */
    ocl_weights weights;
    void *matrices;              /* zeros at first */
    _Atomic int64_t *magnitudes; /* unless NULL, gets each column's sum of absolute values */
} ocl_packing;

ulna_status ocl_pack_with(ocl_step *step, const ocl_compiler *compiler, ocl_packing *packing,
                          ulna_task_fn *task, int64_t task_count);

/* Reads `count` columns of row `k` of a matrix, from `first` on. */
void ocl_read_filters(const ocl_packing *packing, int64_t batch, int64_t k, int64_t first,
                      int64_t count, double *reals);

/* Gives the step's x, to be loaded as centred values if it is quantized: the weights' scales
 * include its own. */
ocl_operand ocl_input_for_weights(const ocl_launch_list *list);
/* ocl_store_with_epilogue() for a launch that has applied the weights' scales and bias. */
void ocl_store_scaled_sums(const ocl_launch_list *list, ocl_launch *launch);

#endif
