#include "support/baseline.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "graph/match.h"
#include "graph/shape.h"
#include "support/random.h"
#include "tools/compare.h"

/* Shares of a tensor's largest magnitude, which counts as no less than LEAST_MAGNITUDE. */
#define STEP_TOLERANCE 1e-4
#define WHOLE_GRAPH_TOLERANCE 1e-3
#define HIDDEN_ROUNDING_TOLERANCE 0.04
#define LEAST_MAGNITUDE 0.25
/* Only a HUGE_INPUT leads to more than this. Such a number is its own magnitude, and no other's. */
#define HUGE_MAGNITUDE 1e6

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory)
        fail_test("out of memory");
    return memory;
}

static ulna_value copy_of(const ulna_value *value) {
    ulna_value copy = *value;
    copy.data = memcpy(allocate(value->size, 1), value->data, value->size);
    return copy;
}

static ulna_status record(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                          const ulna_value *value, ulna_error *error) {
    (void)step;
    (void)error;
    if (tensor->graph->index != 0)
        return ULNA_OK;
    ((baseline *)user)->tensors[tensor->id] = copy_of(value);
    return ULNA_OK;
}

baseline *run_optimized_baseline(const baseline *plain) {
    runner run = open_runner(plain->graph, (run_setup){.backends = "reference"});
    const ulna_graph *graph = ulna_model_graph(run.model);
    baseline *made = allocate(1, sizeof *made);
    *made = (baseline){graph, run, allocate(graph->tensor_count, sizeof(ulna_value)), true,
                       plain->kind};
    copy_inputs(run, plain->run);
    ulna_session_set_observer(run.session, record, made);
    run_once(run);
    return made;
}

/* Few, so that most results are still ordinary. */
static void plant_extremes(const ulna_value *input, input_kind kind) {
    const int64_t last = ulna_shape_count(&input->shape) - 1;
    for (int i = 0; i < 4; i++)
        ulna_value_set(input, random_between(0, last), random_real(-FLT_MIN, FLT_MIN));
    for (int64_t left = random_between(1, 3); left > 0; left--) {
        double magnitude = kind == HUGE_INPUT ? FLT_MAX : random_between(0, 1) ? NAN : INFINITY;
        ulna_value_set(input, random_between(0, last), copysign(magnitude, random_real(-1, 1)));
    }
}

baseline *run_baseline(const ulna_graph *graph, const ulna_shape *shapes) {
    return run_baseline_on(ORDINARY_INPUT, graph, shapes);
}

baseline *run_baseline_on(input_kind kind, const ulna_graph *graph, const ulna_shape *shapes) {
    baseline *made = allocate(1, sizeof *made);
    *made = (baseline){graph, open_runner(graph, REFERENCE),
                       allocate(graph->tensor_count, sizeof(ulna_value)), false, kind};
    ulna_session *session = made->run.session;
    for (size_t i = 0; i < graph->input_count; i++) {
        resize_input(made->run, i, shapes[i]);
        const ulna_value *input = ulna_session_input(session, i);
        fill_random(input);
        if (kind != ORDINARY_INPUT)
            plant_extremes(input, kind);
    }
    ulna_session_set_observer(session, record, made);
    if (ulna_session_run(session, NULL) == ULNA_OK)
        return made;
    release_baseline(made);
    return NULL;
}

void release_baseline(baseline *expected) {
    for (size_t id = 0; id < expected->graph->tensor_count; id++)
        free(expected->tensors[id].data);
    free(expected->tensors);
    close_runner(expected->run);
    free(expected);
}

static double margin_for(const ulna_value *expected, double tolerance) {
    double magnitude = LEAST_MAGNITUDE;
    for (int64_t i = 0, count = ulna_shape_count(&expected->shape); i < count; i++)
        if (fabs(ulna_value_get(expected, i)) < HUGE_MAGNITUDE)
            magnitude = fmax(magnitude, fabs(ulna_value_get(expected, i)));
    if (expected->quant.count == 0)
        return ulna_type_is_float(expected->type) ? tolerance * magnitude : 0;
    double lsb = 1.01 * expected->quant.scales[0];
    return tolerance == HIDDEN_ROUNDING_TOLERANCE ? 3 * lsb + tolerance * magnitude : lsb;
}

static bool is_huge(double number) {
    return isfinite(number) && fabs(number) >= HUGE_MAGNITUDE;
}

/* `actual` should be `expected`, transposed by `order`. An infinite margin takes anything. */
static void compare(const ulna_value *actual, const uint8_t *order, const ulna_value *expected,
                    double margin, const char *what, size_t number) {
    assert_int_equal(actual->type, expected->type);
    ulna_tolerance tolerance = {.margin = margin, .relative = STEP_TOLERANCE};
    ulna_comparison worst;
    ulna_error error;
    assert_ok(ulna_compare(actual, expected, order, &tolerance, NULL, &worst, &error), &error);
    if (!worst.agrees && margin != INFINITY)
        fail_test("element %" PRId64 " of %s%zu %s is %g, not %g within %g", worst.index, what,
                  number, ulna_shape_text(&actual->shape).text, worst.actual, worst.expected,
                  worst.allowed);
}

typedef struct follower {
    const baseline *expected;
    bool *is_blurred; /* by id: it may carry a rounding that was not corrected */
} follower;

static bool rounds_its_input(const ulna_node *node) {
    return ulna_is_conv_or_matmul(node) && ulna_dynamic_range_of(node) != ULNA_DYNAMIC_NONE;
}

static bool rounds_its_output(const ulna_node *node) {
    if (node->op == ULNA_OP_CAST && node->inputs[0]->type == ULNA_FLOAT32)
        return node->outputs[0]->type == ULNA_FLOAT16 || node->outputs[0]->type == ULNA_INT32;
    return node->output_count > 0 && node->outputs[0]->quant.count > 0 &&
           !ulna_is_data_movement(node);
}

static bool makes_sums(const ulna_node *node) {
    if (node->op == ULNA_OP_REDUCE)
        return ((const ulna_reduce_attrs *)node->attrs)->kind <= ULNA_REDUCE_MEAN;
    if (node->op == ULNA_OP_POOL)
        return ((const ulna_pool_attrs *)node->attrs)->kind != ULNA_POOL_MAX;
    return ulna_is_conv_or_matmul(node) || node->op == ULNA_OP_ATTENTION ||
           node->op == ULNA_OP_RESIZE;
}

static bool holds_huge(const baseline *expected, const ulna_tensor *tensor) {
    const ulna_value *value = tensor->producer || tensor->is_constant
                                  ? &expected->tensors[tensor->id]
                                  : ulna_session_input(expected->run.session, 0);
    for (int64_t i = 0; value->data && i < ulna_shape_count(&value->shape); i++)
        if (is_huge(ulna_value_get(value, i)))
            return true;
    return false;
}

/* Float32 sums of huge numbers overflow or cancel as their order has it, and the reference's do
 * not. */
static bool sums_huge_numbers(const baseline *expected, const ulna_step_info *step) {
    for (size_t n = 0; expected->kind == HUGE_INPUT && n < step->node_count; n++) {
        const ulna_node *node = step->nodes[n];
        for (size_t i = 0; makes_sums(node) && i < node->input_count; i++)
            if (node->inputs[i] && holds_huge(expected, node->inputs[i]))
                return true;
    }
    return false;
}

static bool hides_rounding(const follower *f, const ulna_step_info *step) {
    for (size_t n = 0; n < step->node_count; n++) {
        const ulna_node *node = step->nodes[n];
        if (rounds_its_input(node) || (n + 1 < step->node_count && rounds_its_output(node)))
            return true;
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i] && f->is_blurred[node->inputs[i]->id])
                return true;
    }
    return false;
}

/* A hidden rounding may fall the other way, and a dequantized copy is then 1 LSB off. */
static double blurred_margin(const ulna_tensor *tensor, const ulna_value *expected) {
    const ulna_node *convert = ulna_made_by(tensor, ULNA_OP_CONVERT);
    const ulna_quant *source = convert ? &convert->inputs[0]->quant : NULL;
    double margin = margin_for(expected, HIDDEN_ROUNDING_TOLERANCE);
    return source && source->count == 1 ? fmax(margin, 1.01 * source->scales[0]) : margin;
}

static ulna_status follow(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                          const ulna_value *value, ulna_error *error) {
    (void)error;
    const follower *f = user;
    if (tensor->graph->index != 0)
        return ULNA_OK;
    bool is_blurred = hides_rounding(f, step);
    const bool is_same = f->expected->is_optimized;
    const int64_t id = is_same ? (int64_t)tensor->id : tensor->origin;
    if (id == ULNA_UNKNOWN || !f->expected->tensors[id].data) {
        f->is_blurred[tensor->id] = is_blurred || rounds_its_output(tensor->producer);
        return ULNA_OK;
    }
    const ulna_value *expected = &f->expected->tensors[id];
    double margin = sums_huge_numbers(f->expected, step) ? INFINITY
                    : is_blurred                         ? blurred_margin(tensor, expected)
                                                         : margin_for(expected, STEP_TOLERANCE);
    /* The least error can take a cast to the next number of its type. */
    if (tensor->producer->op == ULNA_OP_CAST && rounds_its_output(tensor->producer))
        margin = fmax(margin, tensor->type == ULNA_INT32 ? 1 : margin_for(expected, 0x1p-10));
    const uint8_t *order = is_same ? NULL : tensor->origin_order;
    compare(value, order, expected, margin, "%", tensor->id);
    ulna_overwrite(value, expected, order);
    return ULNA_OK;
}

static void run_and_compare(runner actual, const follower *f, double tolerance) {
    const ulna_graph *graph = ulna_model_graph(actual.model);
    run_once(actual);
    for (size_t i = 0; i < graph->output_count; i++) {
        bool is_blurred = f->is_blurred[graph->outputs[i].tensor->id];
        const ulna_value *expected = ulna_session_output(f->expected->run.session, i);
        compare(ulna_session_output(actual.session, i), NULL, expected,
                margin_for(expected, is_blurred ? HIDDEN_ROUNDING_TOLERANCE : tolerance), "output ",
                i);
    }
}

bool rounds_anywhere(const ulna_graph *graph) {
    for (const ulna_node *node = graph->first_node; node; node = node->next)
        if (rounds_its_input(node) || rounds_its_output(node))
            return true;
    return false;
}

static ulna_status ignore(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                          const ulna_value *value, ulna_error *error) {
    (void)user, (void)step, (void)tensor, (void)value, (void)error;
    return ULNA_OK;
}

/* An observer changes which tensors share memory. Where uncorrected errors would grow too far from
 * the reference, a run without one is held to a run of the same kernels with one. */
static void assert_observer_changes_nothing(runner actual) {
    const size_t count = ulna_graph_output_count(ulna_model_graph(actual.model));
    ulna_value *observed = allocate(count, sizeof *observed);
    ulna_session_set_observer(actual.session, ignore, NULL);
    run_once(actual);
    for (size_t i = 0; i < count; i++)
        observed[i] = copy_of(ulna_session_output(actual.session, i));
    ulna_session_set_observer(actual.session, NULL, NULL);
    run_once(actual);
    for (size_t i = 0; i < count; i++) {
        compare(ulna_session_output(actual.session, i), NULL, &observed[i],
                margin_for(&observed[i], STEP_TOLERANCE), "unobserved output ", i);
        free(observed[i].data);
    }
    free(observed);
}

void assert_follows_baseline(runner actual, const baseline *expected) {
    copy_inputs(actual, expected->run);
    if (expected->is_optimized)
        assert_int_equal(ulna_model_graph(actual.model)->tensor_count,
                         expected->graph->tensor_count);
    follower f = {expected, allocate(ulna_model_graph(actual.model)->tensor_count, sizeof(bool))};
    ulna_session_set_observer(actual.session, follow, &f);
    run_and_compare(actual, &f, STEP_TOLERANCE);
    ulna_session_set_observer(actual.session, NULL, NULL);
    if (rounds_anywhere(expected->graph) || expected->kind == HUGE_INPUT)
        assert_observer_changes_nothing(actual);
    else
        run_and_compare(actual, &f, WHOLE_GRAPH_TOLERANCE);
    assert_same_inputs(actual, expected->run);
    free(f.is_blurred);
}
