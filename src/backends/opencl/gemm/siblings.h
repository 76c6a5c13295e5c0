/* Matmuls of one input, such as those for queries, keys and values, which run as one launch. */
#ifndef ULNA_OPENCL_GEMM_SIBLINGS_H
#define ULNA_OPENCL_GEMM_SIBLINGS_H

#include "backends/opencl/step.h"

typedef bool ocl_sibling_test(const ulna_node *first, const ulna_node *other);

/* Adds to a step the later matmuls of its rule and input that are `alike`, with the reshapes after
 * them. Gives false, and changes nothing, if there are none. */
bool ocl_fuse_siblings(ocl_step *step, const ocl_compiler *compiler, ocl_sibling_test *alike);

#endif
