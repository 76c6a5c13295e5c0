#include "backends/opencl/steps/words.h"

#include "backends/opencl/steps/epilogue.h"
#include "ops/support/types.h"

bool ocl_can_be_moved(const ulna_node *node, const ulna_tensor *tensor) {
    return ocl_is_real(tensor) ||
           (ulna_tensor_is_plain(tensor) && ulna_type_bits(tensor->type) >= 8 &&
            tensor->type == node->outputs[0]->type);
}

ocl_operand ocl_moved(ocl_operand operand) {
    if (ulna_type_bits(operand.type) >= 32)
        operand.type = ULNA_FLOAT32;
    return operand;
}

ocl_view ocl_view_of_words(ocl_view elements, int64_t words) {
    elements.offset *= words;
    for (int axis = 0; axis < elements.rank; axis++)
        elements.axes[axis].stride *= words;
    ocl_view_add(&elements, words, 1);
    return elements;
}

bool ocl_has_epilogue(const ocl_launch_list *list) {
    const ocl_step *step = list->step;
    return step->epilogue.node_count > 0 || step->nodes[step->node_count - 1] != step->node;
}

void ocl_store_moved(const ocl_launch_list *list, ocl_launch *launch, const ulna_tensor *y) {
    if (ocl_has_epilogue(list))
        ocl_store_with_epilogue(list, launch, "");
    else
        ocl_store_without_epilogue(launch, ocl_moved(ocl_operand_of(list, y)), "");
}
