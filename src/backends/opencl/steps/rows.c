/* Steps that combine the elements of rows: reductions, softmax and normalisations. */
#include "backends/opencl/steps/rows.h"

#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "ops/reduce/axes.h"
#include "ops/support/operands.h"

static const ocl_kernel reduce_kernel = {"reduce", {ocl_source_rows, ocl_source_reduce}};
static const ocl_kernel arg_kernel = {"arg_reduce", {ocl_source_rows, ocl_source_arg_reduce}};
static const ocl_kernel softmax_kernel = {"softmax", {ocl_source_rows, ocl_source_softmax}};
static const ocl_kernel normalize_kernel = {"normalize_rows",
                                            {ocl_source_rows, ocl_source_normalize_rows}};
static const ocl_kernel round_kernel = {"round_rows", {ocl_source_rows, ocl_source_round_rows}};
static const ocl_kernel local_response_kernel = {"local_response", {ocl_source_local_response}};

enum {
    THREADS_TO_FILL_A_UNIT = 1024,
    FEWEST_ELEMENTS_PER_THREAD = 4,
    LARGEST_EXACT_INDEX = 1 << 24,
};

typedef struct row_set {
    ocl_view starts, along;
} row_set;

/* Bit i of `mask`: rows run along axis i. */
static row_set rows_along(const ulna_shape *shape, uint32_t mask) {
    ulna_strides strides = ulna_dense_strides(shape);
    row_set rows = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        ocl_view_add(mask >> axis & 1U ? &rows.along : &rows.starts, shape->dims[axis],
                     strides.of[axis]);
    return rows;
}

static row_set rows_of_lanes(ulna_lines lanes) {
    return rows_along(&(ulna_shape){3, {lanes.count / lanes.stride, lanes.length, lanes.stride}},
                      2);
}

static ulna_status add_rows(ocl_plan *plan, const ocl_kernel *kernel, ocl_operand x, row_set rows,
                            ocl_launch **launch) {
    const ocl_device *device = &plan->step->backend->device;
    int64_t count = ocl_view_count(&rows.starts), length = ocl_view_count(&rows.along);
    bool is_contiguous = rows.along.rank > 0 && rows.along.axes[rows.along.rank - 1].stride == 1;

    /* Long rows are shared until the device is full, and in any case so that loads coalesce. */
    int64_t threads = ocl_usual_threads(plan), split = 1;
    int64_t limit =
        ocl_is_processor(device) ? 1 : ulna_min(4 * threads, (int64_t)plan->group_limit);
    int64_t wanted = ulna_max(device->compute_units * THREADS_TO_FILL_A_UNIT / count,
                              is_contiguous ? threads / 4 : 1);
    while (2 * split <= ulna_min(limit, wanted) && split * FEWEST_ELEMENTS_PER_THREAD < length)
        split *= 2;
    while (threads < split * (is_contiguous ? 1 : 8) && 2 * threads <= limit)
        threads *= 2;

    ULNA_TRY(ocl_add_launch(plan, kernel, 1, launch));
    ocl_launch_groups(*launch, ulna_divide_up(count, threads / split), threads);
    ocl_define(*launch, "SPLIT", split);
    ocl_define(*launch, "IS_CONTIGUOUS", is_contiguous);
    ocl_define_size(*launch, "ROWS", count);
    ocl_define_size(*launch, "LENGTH", length);
    ocl_define_index(*launch, "START", &rows.starts);
    ocl_define_index(*launch, "ALONG", &rows.along);
    ocl_add_operand(*launch, "x", x);
    return ULNA_OK;
}

ulna_status ocl_add_lanes_launch(ocl_plan *plan, const ocl_kernel *kernel, ocl_operand x,
                                 ulna_lines rows, ocl_launch **launch) {
    return add_rows(plan, kernel, x, rows_of_lanes(rows), launch);
}

static ulna_status add_own_rows(ocl_plan *plan, const ocl_kernel *kernel, uint32_t mask,
                                ocl_launch **launch) {
    ulna_shape x = ocl_shape_of(plan, plan->step->x);
    return add_rows(plan, kernel, ocl_operand_of(plan, plan->step->x), rows_along(&x, mask),
                    launch);
}

static int rank_of(const ocl_plan *plan) {
    return ocl_shape_of(plan, plan->step->x).rank;
}

static ulna_status plan_reduce(ocl_plan *plan) {
    const ulna_reduce_attrs *attrs = plan->step->node->attrs;
    ocl_inputs inputs;
    ocl_read_inputs(plan, &inputs);
    ocl_launch *launch;
    ULNA_TRY(add_own_rows(plan, &reduce_kernel, ulna_reduction_mask(inputs.at[1], rank_of(plan)),
                          &launch));
    ocl_define(launch, "KIND", attrs->kind);
    ocl_finish_step(plan, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_reduce_rule = {.kernel = "reduce", .reads = 1, .plan = plan_reduce};

static bool suits_arg_reduce(const ulna_node *node, const ulna_tensor *tensor) {
    return tensor == node->inputs[0] ? ocl_is_real(tensor)
                                     : tensor->type == ULNA_INT32 || tensor->type == ULNA_INT64;
}

static ulna_status plan_arg_reduce(ocl_plan *plan) {
    const ulna_arg_reduce_attrs *attrs = plan->step->node->attrs;
    ocl_inputs inputs;
    ocl_read_inputs(plan, &inputs);
    int axis = ulna_axis_operand(inputs.at[1], rank_of(plan));
    if (inputs.values[0].shape.dims[axis] > LARGEST_EXACT_INDEX)
        return ulna_fail(plan->error, ULNA_ERROR_LIMIT,
                         "the opencl back end searches at most %d elements", LARGEST_EXACT_INDEX);
    ocl_launch *launch;
    ULNA_TRY(add_own_rows(plan, &arg_kernel, 1U << axis, &launch));
    const char *largest = attrs->nan_rank == ULNA_NAN_LARGEST ? "MAXIMUM" : "GREATEST";
    ocl_define(launch, "KEEPS_FIRST_NAN", attrs->nan_rank == ULNA_NAN_ONLY_FIRST);
    ocl_print(launch, "#define KIND %s\n#define AMONG_EQUALS %s\n",
              attrs->smallest ? "LEAST" : largest, attrs->last_index ? "MAXIMUM" : "MINIMUM");
    ocl_store_in(launch, ocl_result_of(plan), "");
    return ULNA_OK;
}

const ocl_rule ocl_arg_reduce_rule = {
    .kernel = "arg_reduce",
    .reads = 1,
    .takes = suits_arg_reduce,
    .refuses_epilogue = true,
    .plan = plan_arg_reduce,
};

static ulna_status plan_softmax(ocl_plan *plan) {
    const ulna_softmax_attrs *attrs = plan->step->node->attrs;
    ocl_launch *launch;
    ULNA_TRY(add_own_rows(plan, &softmax_kernel, 1U << ulna_axis_index(attrs->axis, rank_of(plan)),
                          &launch));
    ocl_define_real(launch, "BETA", attrs->beta);
    ocl_define(launch, "IS_LOG", attrs->log != 0);
    ocl_finish_step(plan, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_softmax_rule = {.kernel = "softmax", .reads = 1, .plan = plan_softmax};

static void add_factor(const ocl_plan *plan, ocl_launch *launch, const char *name,
                       const ulna_tensor *tensor) {
    if (!tensor)
        return;
    ulna_shape shape = ocl_shape_of(plan, tensor), x = ocl_shape_of(plan, plan->step->x);
    ocl_view view = ocl_broadcast_view(&shape, &x);
    ocl_add_fetched(launch, name, ocl_operand_of(plan, tensor), &view);
}

static ulna_status plan_normalize(ocl_plan *plan) {
    static const char *const preludes[2][2] = {
        {"", "v += FETCH_bias(i);"},
        {"v *= FETCH_scale(i);", "v = v * FETCH_scale(i) + FETCH_bias(i);"},
    };
    const ulna_node *node = plan->step->node;
    const ulna_normalize_attrs *attrs = node->attrs;
    int first = ulna_axis_index(attrs->first_axis, rank_of(plan));
    int last = ulna_axis_index(attrs->last_axis, rank_of(plan));
    ocl_launch *launch;
    ULNA_TRY(add_own_rows(plan, &normalize_kernel, (2U << last) - (1U << first), &launch));
    ocl_define(launch, "KIND", attrs->kind);
    ocl_define_real(launch, "EPSILON", attrs->epsilon);
    add_factor(plan, launch, "scale", node->inputs[1]);
    add_factor(plan, launch, "bias", node->inputs[2]);
    ocl_finish_step(plan, launch, preludes[node->inputs[1] != NULL][node->inputs[2] != NULL]);
    return ULNA_OK;
}

const ocl_rule ocl_normalize_rule = {.kernel = "normalize", .reads = 7, .plan = plan_normalize};

ulna_status ocl_round_dynamically(ocl_plan *plan, ulna_dynamic_range mode, ulna_lines rows,
                                  ocl_operand *x) {
    int64_t count = rows.count * rows.length;
    if (mode == ULNA_DYNAMIC_NONE || count == 0)
        return ULNA_OK;
    if (mode == ULNA_DYNAMIC_TENSOR)
        rows = (ulna_lines){.count = 1, .length = count, .stride = 1};
    ocl_launch *launch;
    ULNA_TRY(ocl_add_lanes_launch(plan, &round_kernel, *x, rows, &launch));
    ULNA_TRY(ocl_reserve_scratch(plan, count, x));
    ocl_define(launch, "IS_SYMMETRIC", mode == ULNA_DYNAMIC_ROWS_SYMMETRIC);
    ocl_store_in(launch, *x, "");
    return ULNA_OK;
}

static ulna_status supports_local_response(const ulna_node *node, ulna_error *reason) {
    if (((const ulna_local_response_norm_attrs *)node->attrs)->within_channel)
        return ocl_decline(reason, "there is no kernel for a window within a channel");
    return ULNA_OK;
}

static ulna_status plan_local_response(ocl_plan *plan) {
    const ulna_local_response_norm_attrs *attrs = plan->step->node->attrs;
    ulna_shape x = ocl_shape_of(plan, plan->step->x);
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(plan, &local_response_kernel, 1, ulna_shape_count(&x), &launch));
    ocl_define_size(launch, "CHANNELS", ulna_shape_last(&x));
    ocl_define_size(launch, "SIZE", attrs->size);
    ocl_define_real(launch, "BIAS", attrs->bias);
    ocl_define_real(launch, "ALPHA", attrs->alpha);
    ocl_define_real(launch, "BETA", attrs->beta);
    ocl_add_operand(launch, "x", ocl_operand_of(plan, plan->step->x));
    ocl_finish_step(plan, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_local_response_rule = {
    .kernel = "local_response",
    .reads = 1,
    .supports = supports_local_response,
    .plan = plan_local_response,
};
