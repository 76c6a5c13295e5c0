/* Where the elements of a rearrangement come from, so that a kernel can read them there. */
#ifndef ULNA_OPENCL_STEPS_SOURCES_H
#define ULNA_OPENCL_STEPS_SOURCES_H

#include "backends/opencl/step.h"
#include "backends/opencl/steps/views.h"

/* Adds a launch that copies a view of `x` to the scratch, as f32, and makes `x` that copy. */
ulna_status ocl_copy_to_scratch(ocl_launch_list *list, const ocl_view *view, ocl_operand *x);

/* Is it a GATHER of one constant index, which is in range? That is a slice. */
bool ocl_gathers_one_slice(const ulna_node *node);

/* Call this once the step has all its nodes. */
void ocl_keep_slice_indices(ocl_step *step);

/* The output of a rearrangement or a split, as a view of the node's input. */
ocl_view ocl_source_view(const ocl_launch_list *list, const ulna_tensor *output);

/* Takes into a step the rearrangements, splits and reshapes that lead to these tensors, and to
 * nothing else. */
void ocl_fuse_sources(ocl_step *step, const ocl_compiler *compiler,
                      const ulna_tensor *const *tensors, size_t count);

/* A tensor of the step as strides over an operand. Its last axis is contiguous. */
typedef struct ocl_strided {
    ocl_operand operand;
    int64_t offset;
    ulna_strides strides;
} ocl_strided;

/* Follows a tensor back through those nodes. Where no such strides exist, as only the present
 * shapes can tell, it adds launches that run the nodes into the scratch. */
ulna_status ocl_trace_source(ocl_launch_list *list, const ulna_tensor *tensor, ocl_strided *found);

#endif
