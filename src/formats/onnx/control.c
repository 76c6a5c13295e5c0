/* If, Loop and Scan. */
#include "formats/onnx/subgraph.h"

static const char *const branch_names[] = {"else_branch", "then_branch"};

static void expect_results(const ulna_onnx_node *n, size_t count) {
    if (count < n->output_count)
        ulna_onnx_invalid(n, "has %zu outputs, but its graph gives %zu", n->output_count, count);
}

static ulna_tensor *give_results(ulna_onnx_node *n, ulna_tensor *const *results, size_t count) {
    expect_results(n, count);
    for (size_t i = 0; i < n->output_count && !ulna_onnx_failed(n); i++)
        n->outputs[i] = results[i];
    return n->outputs[0];
}

/* Imports only the branch that a condition on the declared shapes takes, since the other often
 * makes no sense for those shapes. If the user then changes the shapes so that the condition
 * changes, a pair of views fails the run. */
static ulna_tensor *take_branch(ulna_onnx_node *n, ulna_tensor *condition) {
    ulna_builder *b = n->b;
    ulna_value value = ulna_tensor_value(condition);
    bool holds = ulna_value_get_integer(&value, 0) != 0;
    ulna_onnx_skip(n, branch_names[!holds]);
    size_t count;
    ulna_tensor **results =
        ulna_onnx_inline(n, ulna_onnx_graph(n, branch_names[holds]), NULL, 0, &count);
    for (size_t i = 0; results && !condition->is_constant && i < count; i++) {
        ulna_tensor *axis =
            choose(b, as_vector(b, condition), ULNA_INTEGERS(b, holds ? 0 : INT32_MAX),
                   ULNA_INTEGERS(b, holds ? INT32_MAX : 0));
        results[i] = squeeze_axes(b, unsqueeze(b, results[i], 0), axis);
    }
    return give_results(n, results, count);
}

/* Both branches take the same inputs, so the second starts with those of the first. */
static void write_branch(ulna_onnx_subgraph *branch, const ulna_onnx_node *n, bool holds,
                         const ulna_onnx_subgraph *first) {
    ulna_onnx_enter(branch, n);
    for (size_t i = 0; first && !ulna_onnx_failed(n) && i < first->captured_count; i++)
        ulna_onnx_capture(branch, first->captured[i]);
    size_t count;
    ulna_tensor **results =
        ulna_onnx_inline(n, ulna_onnx_graph(n, branch_names[holds]), NULL, 0, &count);
    expect_results(n, count);
    for (size_t i = 0; i < n->output_count && !ulna_onnx_failed(n); i++)
        ulna_onnx_add_output(n->b, results[i]);
    ulna_onnx_leave(branch);
}

static ulna_tensor *lower_if(ulna_onnx_node *n) {
    ulna_tensor *condition = n->inputs[0];
    if (condition->data && count_of(condition) == 1 && condition->type == ULNA_BOOL)
        return take_branch(n, condition);
    ulna_onnx_subgraph then_branch, else_branch;
    write_branch(&then_branch, n, true, NULL);
    write_branch(&else_branch, n, false, &then_branch);
    ulna_tensor **inputs = ulna_onnx_tensor_list(n, 1 + else_branch.captured_count);
    if (ulna_onnx_failed(n))
        return NULL;
    inputs[0] = condition;
    for (size_t i = 0; i < else_branch.captured_count; i++) {
        inputs[1 + i] = else_branch.captured[i];
        if (i >= then_branch.captured_count)
            ulna_onnx_add_input(n->b, then_branch.graph, inputs[1 + i]);
    }
    ulna_if_attrs attrs = {then_branch.index, else_branch.index};
    return ulna_build_node(n->b, ULNA_OP_IF, &attrs, inputs, 1 + else_branch.captured_count,
                           n->outputs, n->output_count);
}

static ulna_tensor *lower_loop(ulna_onnx_node *n) {
    ulna_onnx_loop loop = {
        .limit = n->inputs[0],
        .condition = n->inputs[1],
        .initial_states = n->inputs + 2,
        .state_count = n->input_count > 2 ? n->input_count - 2 : 0,
        .shapes_vary = true,
    };
    ulna_tensor **arguments = ulna_onnx_tensor_list(n, 2 + loop.state_count);
    if (!ulna_onnx_begin_loop(&loop, n))
        return NULL;
    arguments[0] = loop.iteration;
    arguments[1] = loop.proceeds;
    memcpy(arguments + 2, loop.states, loop.state_count * sizeof(ulna_tensor *));
    size_t count;
    ulna_tensor **results =
        ulna_onnx_inline(n, ulna_onnx_graph(n, "body"), arguments, 2 + loop.state_count, &count);
    if (count == 0)
        ulna_onnx_invalid(n, "its body gives no condition");
    const ulna_shape *declared = ulna_onnx_result_shapes(n, ulna_onnx_graph(n, "body"));
    if (ulna_onnx_failed(n)) {
        ulna_onnx_end_loop(&loop, NULL, NULL, 0);
        return NULL;
    }
    loop.declared_shapes = declared + 1;
    return give_results(n, ulna_onnx_end_loop(&loop, results[0], results + 1, count - 1),
                        count - 1);
}

/* An attribute with an entry for each of `count` scanned tensors, or zeros. */
static const int32_t *per_tensor(const ulna_onnx_node *n, const char *name, size_t count) {
    int32_t *values = ulna_onnx_allocate(n, count, sizeof *values);
    if (values)
        ulna_onnx_int_array(n, name, (int)count, -ULNA_MAX_RANK, values);
    return values;
}

static ulna_tensor *move_first_axis(const ulna_onnx_node *n, ulna_tensor *x, int32_t to) {
    int rank = ulna_onnx_rank(n, x), target = ulna_onnx_axis(n, x, to);
    return transpose(n->b, x, permutation_moving(n->b, rank, 0, target));
}

/* `operands` are the states and then the sequences. Gives a result for each output. */
static ulna_tensor **scan(const ulna_onnx_node *n, ulna_tensor *const *operands, size_t count,
                          size_t scanned) {
    ulna_builder *b = n->b;
    size_t states = count - scanned;
    const int32_t *axes = per_tensor(n, "scan_input_axes", scanned);
    const int32_t *backwards =
        per_tensor(n, n->opset < 9 ? "directions" : "scan_input_directions", scanned);
    ulna_tensor **arguments = ulna_onnx_tensor_list(n, count);
    if (ulna_onnx_failed(n))
        return NULL;
    ulna_onnx_loop loop = {.limit = dimension(b, operands[states], axes[0]),
                           .initial_states = operands,
                           .state_count = states};
    if (!ulna_onnx_begin_loop(&loop, n))
        return NULL;
    memcpy(arguments, loop.states, states * sizeof(ulna_tensor *));
    for (size_t i = 0; i < scanned; i++) {
        ulna_tensor *index =
            backwards[i] ? plus(b, times(b, loop.iteration, -1), -1) : loop.iteration;
        arguments[states + i] =
            gather(b, ulna_onnx_capture_here(n, operands[states + i]), axes[i], index);
    }
    size_t result_count;
    ulna_tensor **results =
        ulna_onnx_inline(n, ulna_onnx_graph(n, "body"), arguments, count, &result_count);
    expect_results(n, result_count);
    loop.declared_shapes = ulna_onnx_result_shapes(n, ulna_onnx_graph(n, "body"));
    results = ulna_onnx_end_loop(&loop, loop.proceeds, results, result_count);
    if (!results)
        return NULL;

    axes = per_tensor(n, "scan_output_axes", result_count - states);
    backwards = per_tensor(n, "scan_output_directions", result_count - states);
    for (size_t i = states; i < result_count && !ulna_onnx_failed(n); i++) {
        if (backwards[i - states])
            results[i] = reverse(b, results[i], 0);
        if (axes[i - states] != 0)
            results[i] = move_first_axis(n, results[i], axes[i - states]);
    }
    return results;
}

/* In opset 8 every operand has a batch axis first. */
static ulna_tensor **scan_batch(const ulna_onnx_node *n, ulna_tensor *const *operands, size_t count,
                                size_t scanned) {
    ulna_tensor **rows = ulna_onnx_tensor_list(n, count);
    ulna_onnx_loop loop = {.limit = dimension(n->b, operands[0], 0)};
    if (n->inputs[0])
        ulna_onnx_unsupported(n, "the input sequence_lens is not supported");
    if (!ulna_onnx_begin_loop(&loop, n))
        return NULL;
    for (size_t i = 0; i < count; i++)
        rows[i] = gather(n->b, ulna_onnx_capture_here(n, operands[i]), 0, loop.iteration);
    return ulna_onnx_end_loop(&loop, loop.proceeds, scan(n, rows, count, scanned), n->output_count);
}

static ulna_tensor *lower_scan(ulna_onnx_node *n) {
    size_t first = n->opset < 9 ? 1 : 0;
    size_t scanned = (size_t)ulna_onnx_positive(n, "num_scan_inputs");
    if (first + scanned > n->input_count)
        return ulna_onnx_invalid(n, "has fewer inputs than num_scan_inputs");
    ulna_tensor **results =
        (first ? scan_batch : scan)(n, n->inputs + first, n->input_count - first, scanned);
    return give_results(n, results, n->output_count);
}

const ulna_onnx_row ulna_onnx_control_rows[] = {
    {"If", lower_if, 1, 1, 0},
    {"Loop", lower_loop, 0, ULNA_VARIADIC, 0},
    {"Scan", lower_scan, 0, ULNA_VARIADIC, 0},
    {0},
};
