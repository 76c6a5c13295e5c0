#include "backends/opencl/steps/window.h"

#include <inttypes.h>

#include "ops/window/outsize.h"

ulna_status ocl_check_window(const ulna_node *node, ulna_error *reason) {
    return ulna_window_is_outsize(node) ? ocl_decline(reason, "the window is too large") : ULNA_OK;
}

ulna_window_geometry ocl_geometry_of(const ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    ulna_shape x = ocl_shape_of(list, node->inputs[0]), y = ocl_shape_of(list, node->outputs[0]);
    return ulna_window_geometry_of(node, &x,
                                   node->op == ULNA_OP_POOL ? NULL : &node->inputs[1]->shape, &y);
}

void ocl_define_extent(ocl_launch *launch, const char *name, const int64_t values[3],
                       bool is_literal) {
    ocl_print(launch, "#define %s ((int3)(", name);
    for (int axis = 2; axis >= 0; axis--) {
        /* Most images have one plane, and the work for that axis then folds away. */
        if (is_literal || (axis == 0 && (values[0] == 0 || values[0] == 1)))
            ocl_print(launch, "%" PRId64, values[axis]);
        else
            ocl_print(launch, "%s", ocl_integer(launch, values[axis]).text);
        ocl_print(launch, axis > 0 ? ", " : "))\n");
    }
}

void ocl_define_window(ocl_launch *launch, const ulna_window_geometry *geometry,
                       bool unrolls_strides) {
    ocl_define_extent(launch, "INPUT", OCL_EACH_AXIS(geometry, input), false);
    ocl_define_extent(launch, "OUTPUT", OCL_EACH_AXIS(geometry, output), false);
    ocl_define_extent(launch, "PAD", OCL_EACH_AXIS(geometry, pad_before), false);
    ocl_define_extent(launch, "SIZE", OCL_EACH_AXIS(geometry, size), true);
    ocl_define_extent(launch, "STRIDE", OCL_EACH_AXIS(geometry, stride), unrolls_strides);
    ocl_define_extent(launch, "DILATION", OCL_EACH_AXIS(geometry, dilation), true);
}
