/* The rules. Each says which nodes of some operators the back end takes, and which kernels run
 * them. */
#ifndef ULNA_OPENCL_STEPS_RULES_H
#define ULNA_OPENCL_STEPS_RULES_H

#include "backends/opencl/step.h"

extern const ocl_rule ocl_conv_rule, ocl_depthwise_rule, ocl_dense_rule, ocl_matmul_rule,
    ocl_attention_rule;
extern const ocl_rule ocl_elementwise_rule, ocl_pool_rule, ocl_local_response_rule;
extern const ocl_rule ocl_reduce_rule, ocl_arg_reduce_rule, ocl_softmax_rule, ocl_normalize_rule;
extern const ocl_rule ocl_view_rule, ocl_rearrange_rule, ocl_concat_rule, ocl_split_rule,
    ocl_gather_rule;
extern const ocl_rule ocl_pad_rule, ocl_resize_rule, ocl_grid_sample_rule, ocl_top_k_rule;
extern const ocl_rule ocl_integer_rule, ocl_computed_conv_rule, ocl_read_frame_rule;
extern const ocl_rule ocl_block_matmul_rule, ocl_block_gather_rule, ocl_rotate_rule,
    ocl_cached_attention_rule;

/* Gives a node's rule, or NULL if there is none. */
const ocl_rule *ocl_rule_of(const ulna_node *node);

#endif
