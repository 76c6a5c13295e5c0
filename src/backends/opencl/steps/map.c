/* Steps that run kernels/map.cl, which copies one view into another: elementwise chains and data
 * movement. */
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "backends/opencl/steps/sources.h"
#include "backends/opencl/steps/words.h"
#include "graph/match.h"
#include "ops/support/types.h"

static const ocl_kernel map_kernel = {"map", {ocl_source_map}};

/* Has a launch store into a view of `y`, or of the epilogue's result if there is one. */
static void set_target(const ocl_launch_list *list, ocl_launch *launch, const ulna_tensor *y,
                       const ocl_view *target) {
    ocl_define_index(launch, "TARGET", target);
    ocl_store_moved(list, launch, y);
}

/* Fills all of `y` from a view of `x`. */
static ulna_status add_map(ocl_launch_list *list, ocl_operand x, ocl_view source,
                           const ulna_tensor *y) {
    ulna_shape shape = ocl_shape_of(list, y);
    int64_t count = ulna_shape_count(&shape) * ocl_words_of(y);
    if (count == 0)
        return ULNA_OK;
    bool has_vectors = source.rank > 0 && source.axes[source.rank - 1].length % 4 == 0 &&
                       (!ocl_has_epilogue(list) || ulna_shape_last(&shape) % 4 == 0);
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &map_kernel, has_vectors ? 4 : 1, count, &launch));
    ocl_add_view_operand(launch, "x", x, &source);
    ocl_view target = ocl_dense_view(count);
    set_target(list, launch, y, &target);
    return ULNA_OK;
}

static ulna_status add_move(ocl_launch_list *list, ocl_view source, const ulna_tensor *y) {
    return add_map(list, ocl_moved(ocl_operand_of(list, list->step->x)),
                   ocl_view_of_words(source, ocl_words_of(y)), y);
}

ulna_status ocl_copy_to_scratch(ocl_launch_list *list, const ocl_view *view, ocl_operand *x) {
    const ocl_view target = ocl_dense_view(ocl_view_count(view));
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &map_kernel, 1, ocl_view_count(view), &launch));
    ocl_add_view_operand(launch, "x", *x, view);
    ocl_define_index(launch, "TARGET", &target);
    ULNA_TRY(ocl_allocate_scratch(list, ocl_view_count(view), x));
    ocl_store_without_epilogue(launch, *x, "");
    return ULNA_OK;
}

/* Elementwise chains */

static bool suits_elementwise(const ulna_node *node, const ulna_tensor *tensor) {
    bool is_cast = node->op == ULNA_OP_CAST;
    if (tensor->type == ULNA_BOOL || ocl_is_real(tensor))
        return !is_cast || tensor->quant.count == 0;
    /* Arithmetic on plain integers must be exact, so these can only become floats. */
    size_t bits = ulna_type_bits(tensor->type);
    return ulna_is_conversion(node) && tensor == node->inputs[0] && ulna_tensor_is_plain(tensor) &&
           (bits == 8 || bits == 16 || tensor->type == ULNA_INT32);
}

static ulna_status supports_elementwise(const ulna_node *node, ulna_error *reason) {
    if (node->op != ULNA_OP_BINARY)
        return ULNA_OK;
    ulna_binary_kind kind = ((const ulna_binary_attrs *)node->attrs)->kind;
    if (kind == ULNA_BINARY_FLOOR_DIV || kind == ULNA_BINARY_SHIFT_LEFT ||
        kind == ULNA_BINARY_SHIFT_RIGHT)
        return ocl_decline(reason, "there is no kernel for floored division or shifts");
    return ULNA_OK;
}

static ulna_status launch_elementwise(ocl_launch_list *list) {
    const ocl_step *step = list->step;
    ulna_shape x = ocl_shape_of(list, step->x), y = ocl_shape_of(list, step->node->outputs[0]);
    ocl_operand operand = ocl_operand_of(list, step->x);
    if (list->call && ulna_shape_equal(&x, &y) && operand.size == ocl_result_of(list).size)
        list->call->host->suggest_in_place(list->call, list->call->outputs[0],
                                           list->call->inputs[operand.index]);
    return add_map(list, operand, ocl_broadcast_view(&x, &y), step->node->outputs[0]);
}

const ocl_rule ocl_elementwise_rule = {
    .kernel = "elementwise",
    .reads = ~0U,
    .takes = suits_elementwise,
    .supports = supports_elementwise,
    .add_launches = launch_elementwise,
};

/* Views */

/* An f32 may be stored as f16 under fast math, so its bits cannot be reinterpreted. */
static bool can_be_viewed(const ulna_node *node, const ulna_tensor *tensor) {
    return node->op != ULNA_OP_BITCAST || tensor->type != ULNA_FLOAT32;
}

static ulna_status launch_view(ocl_launch_list *list) {
    const ocl_step *step = list->step;
    const ulna_tensor *y = step->node->outputs[0];
    if (ocl_operand_of(list, step->x).size != ocl_result_of(list).size) {
        ulna_shape shape = ocl_shape_of(list, y);
        return add_move(list, ocl_dense_view(ulna_shape_count(&shape)), y);
    }
    list->is_view = true;
    if (list->call)
        list->call->host->suggest_view(list->call, list->call->outputs[0], list->call->inputs[0], 0,
                                       0);
    return ULNA_OK;
}

const ocl_rule ocl_view_rule = {
    .kernel = "view",
    .reads = 1,
    .takes = can_be_viewed,
    .refuses_epilogue = true,
    .add_launches = launch_view,
};

/* Rearrangements */

static ulna_status launch_rearrangement(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    for (size_t i = 0; i < node->output_count; i++)
        ULNA_TRY(add_move(list, ocl_source_view(list, node->outputs[i]), node->outputs[i]));
    return ULNA_OK;
}

const ocl_rule ocl_rearrange_rule = {
    .kernel = "rearrange",
    .reads = 1,
    .takes = ocl_can_be_moved,
    .add_launches = launch_rearrangement,
};

/* Joining. The whole is seen as rows, in which the parts lie side by side. Widths count words. */

/* As many parts as a launch has room for, beside its result and its epilogue's operands. */
static const char *const part_names[] = {"p0", "p1", "p2", "p3", "p4"};

typedef struct concat_layout {
    int axis;
    int64_t rows, width;
} concat_layout;

static concat_layout layout_of(const ocl_launch_list *list, const ulna_tensor *whole,
                               int64_t stated_axis) {
    ulna_shape shape = ocl_shape_of(list, whole);
    int axis = ulna_axis_index(stated_axis, shape.rank);
    return (concat_layout){axis, ulna_shape_span(&shape, 0, axis),
                           ulna_shape_span(&shape, axis, shape.rank) * ocl_words_of(whole)};
}

static int64_t width_of(const ocl_launch_list *list, const concat_layout *j,
                        const ulna_tensor *part) {
    ulna_shape shape = ocl_shape_of(list, part);
    return ulna_shape_span(&shape, j->axis, shape.rank) * ocl_words_of(part);
}

static ocl_view strip_of(const concat_layout *j, int64_t width, int64_t row_stride,
                         int64_t offset) {
    return ocl_view_of(&(ulna_shape){2, {j->rows, width}}, (ulna_strides){{row_stride, 1}}, offset);
}

/* Adds one launch for up to as many parts as there are names, and moves `left` past them. */
static ulna_status join_parts(ocl_launch_list *list, const concat_layout *j,
                              ulna_tensor *const *parts, size_t count, int64_t *left) {
    const ulna_tensor *whole = list->step->node->outputs[0];
    ulna_shape shape = ocl_shape_of(list, whole);
    int64_t ends[ULNA_COUNT_OF(part_names)], width = 0;
    int lanes = *left % 4 == 0 ? ocl_lanes_for(ulna_shape_last(&shape)) : 1;
    for (size_t i = 0; i < count; i++) {
        ends[i] = width += width_of(list, j, parts[i]);
        lanes = width % 4 == 0 ? lanes : 1;
    }
    if (width == 0)
        return ULNA_OK;
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &map_kernel, lanes, j->rows * width, &launch));
    for (size_t i = 0; i < count; i++) {
        int64_t start = i > 0 ? ends[i - 1] : 0;
        ocl_view source = strip_of(j, width, ends[i] - start, -start);
        ocl_add_view_operand(launch, part_names[i], ocl_moved(ocl_operand_of(list, parts[i])),
                             &source);
    }
    ocl_define_size(launch, "WIDTH", width);
    ocl_print(launch, "#define FETCH_x(i) (");
    for (size_t i = 0; i + 1 < count; i++)
        ocl_print(launch, "(i) %% WIDTH < %s ? FETCH_%s(i) : ", ocl_integer(launch, ends[i]).text,
                  part_names[i]);
    ocl_print(launch, "FETCH_%s(i))\n", part_names[count - 1]);
    ocl_view target = strip_of(j, width, j->width, *left);
    set_target(list, launch, whole, &target);
    *left += width;
    return ULNA_OK;
}

static ulna_status launch_concat(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    concat_layout j =
        layout_of(list, node->outputs[0], ((const ulna_concat_attrs *)node->attrs)->axis);
    int64_t left = 0, most = ULNA_COUNT_OF(part_names), count = (int64_t)node->input_count;
    for (int64_t first = 0; first < count; first += most)
        ULNA_TRY(join_parts(list, &j, node->inputs + first, (size_t)ulna_min(most, count - first),
                            &left));
    return ULNA_OK;
}

const ocl_rule ocl_concat_rule = {
    .kernel = "concat",
    .reads = ~0U,
    .takes = ocl_can_be_moved,
    .add_launches = launch_concat,
};

const ocl_rule ocl_split_rule = {
    .kernel = "split",
    .reads = 1,
    .takes = ocl_can_be_moved,
    .refuses_epilogue = true,
    .add_launches = launch_rearrangement,
};
