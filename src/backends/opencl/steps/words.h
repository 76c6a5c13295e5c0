/* Moving elements of any type. Kernels move them as f32, which carries any 32 bits, and any smaller
 * integer exactly. An element of 64 bits is two such words. */
#ifndef ULNA_OPENCL_STEPS_WORDS_H
#define ULNA_OPENCL_STEPS_WORDS_H

#include "backends/opencl/step.h"
#include "backends/opencl/steps/views.h"

/* For ocl_rule.takes. */
bool ocl_can_be_moved(const ulna_node *node, const ulna_tensor *tensor);
ocl_operand ocl_moved(ocl_operand operand);

static inline int64_t ocl_words_of(const ulna_tensor *tensor) {
    return ulna_type_bits(tensor->type) == 64 ? 2 : 1;
}

ocl_view ocl_view_of_words(ocl_view elements, int64_t words);

/* Does the step go on after its node? Only one of real numbers can. */
bool ocl_has_epilogue(const ocl_launch_list *list);
/* Has a launch store in `y`, or else run that epilogue. */
void ocl_store_moved(const ocl_launch_list *list, ocl_launch *launch, const ulna_tensor *y);

#endif
