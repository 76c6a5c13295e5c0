/* TOP_K, as a selection and then a sort of what is kept. */
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "graph/match.h"

static const ocl_kernel select_kernel = {"top_k_select", {ocl_source_top_k_select}};
static const ocl_kernel sort_kernel = {"top_k_sort", {ocl_source_integers, ocl_source_top_k_sort}};

enum {
    MAX_KEPT = 4096,      /* the sort takes the square of this */
    MAX_GROUP_GROWTH = 4, /* over the default size, for a long line */
};

static bool takes(const ulna_node *node, const ulna_tensor *tensor) {
    return tensor == node->outputs[1] ? tensor->type == ULNA_INT32 || tensor->type == ULNA_INT64
                                      : ocl_is_real(tensor);
}

static ulna_status supports(const ulna_node *node, ulna_error *reason) {
    ulna_constant_list k;
    if (!ulna_read_constant_list(node->inputs[1], &k) || k.count != 1 || k.at[0] > MAX_KEPT)
        return ocl_decline(reason, "k is computed, or over %d", MAX_KEPT);
    return ULNA_OK;
}

static void define_starts(ocl_launch *launch, const char *name, ulna_lines lines) {
    const ocl_view starts =
        ocl_view_of(&(ulna_shape){2, {lines.count / lines.stride, lines.stride}},
                    (ulna_strides){{lines.length * lines.stride, 1}}, 0);
    ocl_define_index(launch, name, &starts);
}

static void define_lines(const ocl_launch_list *list, ocl_launch *launch, ulna_lines from,
                         int64_t k) {
    define_starts(launch, "START", from);
    ocl_define_size(launch, "STEP", from.stride);
    ocl_define_size(launch, "K", k);
    ocl_add_operand(launch, "x", ocl_operand_of(list, list->step->x));
}

static ulna_status launch_top_k(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_top_k_attrs *attrs = node->attrs;
    const ulna_shape x = ocl_shape_of(list, node->inputs[0]);
    const ulna_shape y = ocl_shape_of(list, node->outputs[0]);
    const int axis = ulna_axis_index(attrs->axis, x.rank);
    const ulna_lines from = ulna_lines_of(&x, axis, axis), to = ulna_lines_of(&y, axis, axis);
    const int64_t usual = ocl_default_group_size(list), large = MAX_GROUP_GROWTH * usual;
    ocl_operand keys;
    ULNA_TRY(ocl_allocate_scratch(list, 2 * ulna_shape_count(&y), &keys));

    ocl_launch *launch;
    ULNA_TRY(ocl_add_launch(list, &select_kernel, 1, &launch));
    ocl_launch_groups(launch, from.count,
                      from.length > large && large <= (int64_t)list->group_limit ? large : usual);
    define_lines(list, launch, from, to.length);
    ocl_define_size(launch, "LENGTH", from.length);
    ocl_define(launch, "IS_SMALLEST", attrs->smallest != 0);
    ocl_store_without_epilogue(launch, keys, "");

    ULNA_TRY(ocl_add_flat_launch(list, &sort_kernel, 1, ulna_shape_count(&y), &launch));
    define_lines(list, launch, from, to.length);
    define_starts(launch, "TARGET", to);
    ocl_add_operand(launch, "keys", keys);
    ocl_add_operand(launch, "indices", ocl_operand_of(list, node->outputs[1]));
    ocl_store_without_epilogue(launch, ocl_result_of(list), "");
    return ULNA_OK;
}

const ocl_rule ocl_top_k_rule = {
    .kernel = "top_k",
    .reads = 1,
    .takes = takes,
    .refuses_epilogue = true,
    .supports = supports,
    .add_launches = launch_top_k,
};
