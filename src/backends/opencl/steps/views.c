#include "backends/opencl/steps/views.h"

#include "base/numbers.h"
#include "ops/support/broadcast.h"

void ocl_view_add(ocl_view *view, int64_t length, int64_t stride) {
    if (length == 1)
        return;
    if (view->rank > 0 && view->axes[view->rank - 1].stride == length * stride)
        length *= view->axes[--view->rank].length;
    view->axes[view->rank].length = length;
    view->axes[view->rank++].stride = stride;
}

ocl_view ocl_view_of(const ulna_shape *shape, ulna_strides strides, int64_t offset) {
    ocl_view view = {.offset = offset};
    for (int axis = 0; axis < shape->rank; axis++)
        ocl_view_add(&view, shape->dims[axis], strides.of[axis]);
    return view;
}

ocl_view ocl_dense_view(int64_t count) {
    ocl_view view = {0};
    ocl_view_add(&view, count, 1);
    return view;
}

ocl_view ocl_broadcast_view(const ulna_shape *operand, const ulna_shape *result) {
    return ocl_view_of(result, ulna_broadcast_strides(operand, result->rank), 0);
}

int64_t ocl_view_count(const ocl_view *view) {
    int64_t count = 1;
    for (int axis = 0; axis < view->rank; axis++)
        count *= view->axes[axis].length;
    return count;
}

bool ocl_view_is_aligned(const ocl_view *view) {
    for (int axis = 0; axis < view->rank; axis++)
        if (view->axes[axis].stride % 4 != 0)
            return false;
    return view->offset % 4 == 0;
}

static ocl_expression factor(ocl_launch *launch, int64_t value) {
    return value == 1 ? (ocl_expression){"1"} : ocl_integer(launch, value);
}

static void print_index(ocl_launch *launch, const ocl_view *view) {
    ocl_print(launch, "(%s", view->offset ? ocl_integer(launch, view->offset).text : "0");
    int64_t inner = 1;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        int64_t length = ulna_max(view->axes[axis].length, 1), stride = view->axes[axis].stride;
        if (stride != 0) {
            ocl_print(launch, " + (int)((uint)(i) / %s", factor(launch, inner).text);
            if (axis > 0)
                ocl_print(launch, " %% %s", ocl_integer(launch, length).text);
            ocl_print(launch, ") * %s", factor(launch, stride).text);
        }
        inner *= length;
    }
    ocl_print(launch, ")");
}

void ocl_define_index(ocl_launch *launch, const char *name, const ocl_view *view) {
    ocl_print(launch, "#define %s(i) ", name);
    print_index(launch, view);
    ocl_print(launch, "\n");
}

void ocl_add_view_operand(ocl_launch *launch, const char *name, ocl_operand operand,
                          const ocl_view *view) {
    ocl_view rows = *view;
    int64_t stride = rows.rank > 0 ? rows.axes[--rows.rank].stride : 0;
    bool is_repeated = launch->lanes == 1 || stride == 0;
    bool is_whole = stride == 1 && ocl_view_is_aligned(&rows);
    ocl_add_operand(launch, name, operand);
    ocl_print(launch, "#define FETCH_%s(i) %s(j.%s, ", name,
              is_repeated ? "(floatn)load1"
              : is_whole  ? "load4"
                          : "gather4",
              name);
    print_index(launch, view);
    if (!is_repeated && !is_whole)
        ocl_print(launch, ", %s", ocl_integer(launch, stride).text);
    ocl_print(launch, ")\n");
}
