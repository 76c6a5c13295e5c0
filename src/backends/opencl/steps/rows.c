/* Steps that combine the elements of rows: reductions, softmax and normalizations. */
#include "backends/opencl/steps/rows.h"

#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "ops/reduce/axes.h"
#include "ops/reduce/normalize.h"
#include "ops/support/operands.h"

static const ocl_kernel reduce_kernel = {"reduce", {ocl_source_rows, ocl_source_reduce}};
static const ocl_kernel arg_kernel = {"arg_reduce", {ocl_source_rows, ocl_source_arg_reduce}};
static const ocl_kernel softmax_kernel = {"softmax", {ocl_source_rows, ocl_source_softmax}};
static const ocl_kernel normalize_kernel = {
    "normalize_rows", {ocl_source_rows, ocl_source_deviation, ocl_source_normalize_rows}};
static const ocl_kernel held_kernel = {
    "normalize_held", {ocl_source_rows, ocl_source_deviation, ocl_source_normalize_held}};
static const ocl_kernel quantize_kernel = {"quantize_rows",
                                           {ocl_source_rows, ocl_source_quantize_rows}};
static const ocl_kernel local_response_kernel = {"local_response", {ocl_source_local_response}};

enum {
    THREADS_TO_FILL_A_UNIT = 1024, /* enough for a compute unit to hide the latency of its loads */
    MIN_ELEMENTS_PER_THREAD = 4,   /* with fewer, combining the threads' totals costs the most */
    MAX_GROUP_GROWTH = 4,          /* over the default size, for a long row */
    COALESCING_SHARE = 4,          /* a contiguous row gets at least 1 / this of a default group */
    MIN_STRIDED_ROWS = 8, /* in a group, so that neighbouring threads load neighbouring elements */
    WARP = 32,
    FEW_HELD_VECTORS = 3, /* for a thread; more are better only than sharing a row among warps */
    MAX_HELD_VECTORS = 8,
    MAX_EXACT_INDEX = 1 << 24, /* that an f32 holds */
};

typedef struct row_set {
    ocl_view starts, along;
} row_set;

/* Rows run along each axis whose bit is set in `mask`. */
static row_set rows_along(const ulna_shape *shape, uint32_t mask) {
    ulna_strides strides = ulna_dense_strides(shape);
    row_set rows = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        ocl_view_add(mask >> axis & 1U ? &rows.along : &rows.starts, shape->dims[axis],
                     strides.of[axis]);
    return rows;
}

static row_set rows_of_lines(ulna_lines lines) {
    return rows_along(&(ulna_shape){3, {lines.count / lines.stride, lines.length, lines.stride}},
                      2);
}

static bool are_contiguous(const row_set *rows) {
    return rows->along.rank > 0 && rows->along.axes[rows->along.rank - 1].stride == 1;
}

static void define_rows(ocl_launch *launch, ocl_operand x, const row_set *rows, int64_t threads,
                        int64_t split) {
    const int64_t count = ocl_view_count(&rows->starts);
    ocl_launch_groups(launch, ulna_divide_up(count, threads / split), threads);
    ocl_define(launch, "SPLIT", split);
    ocl_define(launch, "IS_CONTIGUOUS", are_contiguous(rows));
    ocl_define_size(launch, "ROWS", count);
    ocl_define_size(launch, "LENGTH", ocl_view_count(&rows->along));
    ocl_define_index(launch, "START", &rows->starts);
    ocl_define_index(launch, "ALONG", &rows->along);
    ocl_add_operand(launch, "x", x);
}

static ulna_status add_rows(ocl_launch_list *list, const ocl_kernel *kernel, ocl_operand x,
                            row_set rows, ocl_launch **launch) {
    const ocl_device *device = &list->step->backend->device;
    int64_t count = ocl_view_count(&rows.starts), length = ocl_view_count(&rows.along);
    bool is_contiguous = are_contiguous(&rows);

    /* A long row is split among threads until the device is full, and in any case far enough for
     * loads to coalesce. */
    int64_t threads = ocl_default_group_size(list), split = 1;
    int64_t limit = ocl_is_cpu_device(device)
                        ? 1
                        : ulna_min(MAX_GROUP_GROWTH * threads, (int64_t)list->group_limit);
    int64_t wanted = ulna_max(device->compute_units * THREADS_TO_FILL_A_UNIT / count,
                              is_contiguous ? threads / COALESCING_SHARE : 1);
    while (2 * split <= ulna_min(limit, wanted) && split * MIN_ELEMENTS_PER_THREAD < length)
        split *= 2;
    while (threads < split * (is_contiguous ? 1 : MIN_STRIDED_ROWS) && 2 * threads <= limit)
        threads *= 2;

    ULNA_TRY(ocl_add_launch(list, kernel, 1, launch));
    define_rows(*launch, x, &rows, threads, split);
    return ULNA_OK;
}

ulna_status ocl_add_rows_launch(ocl_launch_list *list, const ocl_kernel *kernel, ocl_operand x,
                                ulna_lines rows, ocl_launch **launch) {
    return add_rows(list, kernel, x, rows_of_lines(rows), launch);
}

static ulna_status add_own_rows(ocl_launch_list *list, const ocl_kernel *kernel, uint32_t mask,
                                ocl_launch **launch) {
    ulna_shape x = ocl_shape_of(list, list->step->x);
    return add_rows(list, kernel, ocl_operand_of(list, list->step->x), rows_along(&x, mask),
                    launch);
}

static int rank_of(const ocl_launch_list *list) {
    return ocl_shape_of(list, list->step->x).rank;
}

static ulna_status launch_reduce(ocl_launch_list *list) {
    const ulna_reduce_attrs *attrs = list->step->node->attrs;
    ocl_inputs inputs;
    ocl_read_inputs(list, list->step->node, &inputs);
    ocl_launch *launch;
    ULNA_TRY(add_own_rows(list, &reduce_kernel, ulna_reduction_mask(inputs.at[1], rank_of(list)),
                          &launch));
    ocl_define(launch, "KIND", attrs->kind);
    ocl_store_with_epilogue(list, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_reduce_rule = {.kernel = "reduce", .reads = 1, .add_launches = launch_reduce};

static bool suits_arg_reduce(const ulna_node *node, const ulna_tensor *tensor) {
    return tensor == node->inputs[0] ? ocl_is_real(tensor)
                                     : tensor->type == ULNA_INT32 || tensor->type == ULNA_INT64;
}

static ulna_status launch_arg_reduce(ocl_launch_list *list) {
    const ulna_arg_reduce_attrs *attrs = list->step->node->attrs;
    ocl_inputs inputs;
    ocl_read_inputs(list, list->step->node, &inputs);
    int axis = ulna_axis_operand(inputs.at[1], rank_of(list));
    if (inputs.values[0].shape.dims[axis] > MAX_EXACT_INDEX)
        return ulna_fail(list->error, ULNA_ERROR_LIMIT,
                         "the opencl back end searches at most %d elements", MAX_EXACT_INDEX);
    ocl_launch *launch;
    ULNA_TRY(add_own_rows(list, &arg_kernel, 1U << axis, &launch));
    const char *largest = attrs->nan_rank == ULNA_NAN_LARGEST ? "MAXIMUM" : "GREATEST";
    ocl_define(launch, "KEEPS_FIRST_NAN", attrs->nan_rank == ULNA_NAN_ONLY_FIRST);
    ocl_print(launch, "#define KIND %s\n#define AMONG_EQUALS %s\n",
              attrs->smallest ? "LEAST" : largest, attrs->last_index ? "MAXIMUM" : "MINIMUM");
    ocl_store_without_epilogue(launch, ocl_result_of(list), "");
    return ULNA_OK;
}

const ocl_rule ocl_arg_reduce_rule = {
    .kernel = "arg_reduce",
    .reads = 1,
    .takes = suits_arg_reduce,
    .refuses_epilogue = true,
    .add_launches = launch_arg_reduce,
};

static ulna_status launch_softmax(ocl_launch_list *list) {
    const ulna_softmax_attrs *attrs = list->step->node->attrs;
    ocl_launch *launch;
    ULNA_TRY(add_own_rows(list, &softmax_kernel, 1U << ulna_axis_index(attrs->axis, rank_of(list)),
                          &launch));
    ocl_define_real(launch, "BETA", attrs->beta);
    ocl_define(launch, "IS_LOG", attrs->log != 0);
    ocl_store_with_epilogue(list, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_softmax_rule = {.kernel = "softmax", .reads = 1, .add_launches = launch_softmax};

static void add_factor(const ocl_launch_list *list, ocl_launch *launch, const char *name,
                       const ulna_tensor *tensor, const char *neutral) {
    if (!tensor) {
        ocl_print(launch, "#define FETCH_%s(i) %s\n", name, neutral);
        return;
    }
    ulna_shape shape = ocl_shape_of(list, tensor), x = ocl_shape_of(list, list->step->x);
    ocl_view view = ocl_broadcast_view(&shape, &x);
    ocl_add_view_operand(launch, name, ocl_operand_of(list, tensor), &view);
}

/* The threads among which a row is shared if they can hold it, and else 0. */
static int64_t count_holders(const ocl_launch_list *list, const ulna_shape *x,
                             const row_set *rows) {
    if (ocl_is_cpu_device(&list->step->backend->device) || !are_contiguous(rows) ||
        ulna_shape_last(x) % 4 != 0)
        return 0;
    const int64_t vectors = ocl_view_count(&rows->along) / 4;
    int64_t split = 1;
    while (split * (split < WARP ? FEW_HELD_VECTORS : MAX_HELD_VECTORS) < vectors)
        split *= 2;
    return split <= ulna_min(MAX_GROUP_GROWTH * ocl_default_group_size(list),
                             (int64_t)list->group_limit)
               ? split
               : 0;
}

static ulna_status launch_normalize(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_normalize_attrs *attrs = node->attrs;
    const ulna_shape shape = ocl_shape_of(list, list->step->x);
    const int first = ulna_axis_index(attrs->first_axis, shape.rank);
    const int last = ulna_axis_index(attrs->last_axis, shape.rank);
    const row_set rows = rows_along(&shape, (2U << last) - (1U << first));
    const ocl_operand x = ocl_operand_of(list, list->step->x);
    const int64_t holders = count_holders(list, &shape, &rows);
    ocl_launch *launch;
    if (holders > 0) {
        ULNA_TRY(ocl_add_launch(list, &held_kernel, 4, &launch));
        define_rows(launch, x, &rows, ulna_max(ocl_default_group_size(list), holders), holders);
        ocl_define(launch, "HELD", ulna_divide_up(ocl_view_count(&rows.along), 4 * holders));
    } else {
        ULNA_TRY(add_rows(list, &normalize_kernel, x, rows, &launch));
    }
    ocl_define(launch, "KIND", attrs->kind);
    ocl_define_real(launch, "EPSILON", ulna_flushable_epsilon(attrs));
    add_factor(list, launch, "scale", node->inputs[1], "1.0f");
    add_factor(list, launch, "bias", node->inputs[2], "-0.0f");
    ocl_store_with_epilogue(list, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_normalize_rule = {
    .kernel = "normalize", .reads = 7, .add_launches = launch_normalize};

ulna_status ocl_quantize_dynamically(ocl_launch_list *list, ulna_dynamic_range mode,
                                     ulna_lines rows, ocl_operand *x) {
    int64_t count = rows.count * rows.length;
    if (mode == ULNA_DYNAMIC_NONE || count == 0)
        return ULNA_OK;
    if (mode == ULNA_DYNAMIC_TENSOR)
        rows = (ulna_lines){.count = 1, .length = count, .stride = 1};
    ocl_launch *launch;
    ULNA_TRY(ocl_add_rows_launch(list, &quantize_kernel, *x, rows, &launch));
    ULNA_TRY(ocl_allocate_scratch(list, count, x));
    ocl_define(launch, "IS_SYMMETRIC", mode == ULNA_DYNAMIC_ROWS_SYMMETRIC);
    ocl_store_without_epilogue(launch, *x, "");
    return ULNA_OK;
}

static ulna_status supports_local_response(const ulna_node *node, ulna_error *reason) {
    if (((const ulna_local_response_norm_attrs *)node->attrs)->within_channel)
        return ocl_decline(reason, "there is no kernel for a window within a channel");
    return ULNA_OK;
}

static ulna_status launch_local_response(ocl_launch_list *list) {
    const ulna_local_response_norm_attrs *attrs = list->step->node->attrs;
    ulna_shape x = ocl_shape_of(list, list->step->x);
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &local_response_kernel, 1, ulna_shape_count(&x), &launch));
    ocl_define_size(launch, "CHANNELS", ulna_shape_last(&x));
    ocl_define_size(launch, "SIZE", attrs->size);
    ocl_define_real(launch, "BIAS", attrs->bias);
    ocl_define_real(launch, "ALPHA", attrs->alpha);
    ocl_define_real(launch, "BETA", attrs->beta);
    ocl_add_operand(launch, "x", ocl_operand_of(list, list->step->x));
    ocl_store_with_epilogue(list, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_local_response_rule = {
    .kernel = "local_response",
    .reads = 1,
    .supports = supports_local_response,
    .add_launches = launch_local_response,
};
