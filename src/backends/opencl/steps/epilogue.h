/* The chain of elementwise operations that a step's results pass through before they are stored. */
#ifndef ULNA_OPENCL_STEPS_EPILOGUE_H
#define ULNA_OPENCL_STEPS_EPILOGUE_H

#include "backends/opencl/step.h"
#include "backends/opencl/steps/views.h"

/* Appends to a step's nodes, which end with its own, the epilogue that follows. For an elementwise
 * node, it gives the step the chain that starts near that node. */
void ocl_fuse_epilogue(const ocl_compiler *compiler, ocl_step *step);

/* A new shape can end a step, and so spare a copy into a model's output. This gives the node that
 * could, or NULL, and the next appends it to a step. */
const ulna_node *ocl_fusable_view_of(const ocl_compiler *compiler, const ulna_tensor *result);
void ocl_fuse_view(const ocl_compiler *compiler, ocl_step *step);

/* The shape of the epilogue's result, or of the node's if there is none. */
ulna_shape ocl_epilogue_shape(const ocl_launch_list *list);

/* Each launch needs one of these two. `prelude` is code that first changes the result, `v`. */

/* Has the launch store its results in `y`, without the epilogue. */
void ocl_store_without_epilogue(ocl_launch *launch, ocl_operand y, const char *prelude);
/* Has the launch run the epilogue, and store the step's output. */
void ocl_store_with_epilogue(const ocl_launch_list *list, ocl_launch *launch, const char *prelude);

#endif
