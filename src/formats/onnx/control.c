/* If, Loop and Scan. */
#include "formats/onnx/sequence.h"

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

static ulna_tensor *give_operands(ulna_onnx_node *n, const ulna_onnx_operand *results,
                                  size_t count) {
    expect_results(n, count);
    for (size_t i = 0; i < n->output_count && !ulna_onnx_failed(n); i++) {
        n->outputs[i] = results[i].tensor;
        if (n->results[i])
            n->results[i]->sequence = results[i].sequence;
    }
    return n->outputs[0];
}

static void expect_same_kinds(const ulna_onnx_node *n, const ulna_onnx_operand *these,
                              const ulna_onnx_operand *those, size_t count) {
    for (size_t i = 0; i < count && !ulna_onnx_failed(n); i++)
        if (!these[i].sequence != !those[i].sequence)
            ulna_onnx_invalid(n, "value %zu is both a tensor and a sequence", i);
}

/* Imports only the branch that a condition on the declared shapes takes, since the other often
 * makes no sense for those shapes. If the user then changes the shapes so that the condition
 * changes, a pair of views fails the run. */
static ulna_tensor *take_branch(ulna_onnx_node *n, ulna_tensor *condition) {
    ulna_builder *b = n->b;
    ulna_value value = ulna_tensor_value(condition);
    bool holds = ulna_value_get_integer(&value, 0) != 0;
    ulna_onnx_skip(n, branch_names[!holds]);
    size_t count, tensor_count;
    ulna_onnx_operand *results =
        ulna_onnx_inline_operands(n, ulna_onnx_graph(n, branch_names[holds]), NULL, 0, &count);
    if (condition->is_constant)
        return give_operands(n, results, count);
    ulna_tensor **tensors = ulna_onnx_flatten(n, results, count, &tensor_count);
    for (size_t i = 0; i < tensor_count; i++) {
        ulna_tensor *axis =
            choose(b, as_vector(b, condition), ULNA_INTEGERS(b, holds ? 0 : INT32_MAX),
                   ULNA_INTEGERS(b, holds ? INT32_MAX : 0));
        tensors[i] = squeeze_axes(b, unsqueeze(b, tensors[i], 0), axis);
    }
    return give_operands(n, ulna_onnx_unflatten(n, results, NULL, count, tensors), count);
}

/* Both branches take the same inputs, so the second starts with those of the first. */
static ulna_onnx_operand *write_branch(ulna_onnx_subgraph *branch, const ulna_onnx_node *n,
                                       bool holds, const ulna_onnx_subgraph *first) {
    ulna_onnx_enter(branch, n);
    for (size_t i = 0; first && !ulna_onnx_failed(n) && i < first->captured_count; i++)
        ulna_onnx_capture(branch, first->captured[i]);
    size_t count;
    ulna_onnx_operand *results =
        ulna_onnx_inline_operands(n, ulna_onnx_graph(n, branch_names[holds]), NULL, 0, &count);
    expect_results(n, count);
    ulna_tensor **tensors = ulna_onnx_flatten(n, results, n->output_count, &count);
    for (size_t i = 0; i < count; i++)
        ulna_onnx_add_output(n->b, tensors[i]);
    ulna_onnx_leave(branch);
    return results;
}

static ulna_tensor *lower_if(ulna_onnx_node *n) {
    ulna_tensor *condition = n->inputs[0];
    if (condition->data && count_of(condition) == 1 && condition->type == ULNA_BOOL)
        return take_branch(n, condition);
    ulna_onnx_subgraph then_branch, else_branch;
    const ulna_onnx_operand *if_true = write_branch(&then_branch, n, true, NULL);
    const ulna_onnx_operand *if_false = write_branch(&else_branch, n, false, &then_branch);
    expect_same_kinds(n, if_true, if_false, n->output_count);
    ulna_tensor **inputs = ulna_onnx_tensor_list(n, 1 + else_branch.captured_count);
    ulna_tensor **outputs = ulna_onnx_tensor_list(n, 2 * n->output_count);
    if (ulna_onnx_failed(n))
        return NULL;
    inputs[0] = condition;
    for (size_t i = 0; i < else_branch.captured_count; i++) {
        inputs[1 + i] = else_branch.captured[i];
        if (i >= then_branch.captured_count)
            ulna_onnx_add_input(n->b, then_branch.graph, inputs[1 + i]);
    }
    ulna_if_attrs attrs = {then_branch.index, else_branch.index};
    ulna_build_node(n->b, ULNA_OP_IF, &attrs, inputs, 1 + else_branch.captured_count, outputs,
                    then_branch.graph->output_count);
    return give_operands(n, ulna_onnx_unflatten(n, if_true, if_false, n->output_count, outputs),
                         n->output_count);
}

/* The body was written for items of the first sequences' ranks. */
static void expect_same_ranks(const ulna_onnx_node *n, const ulna_onnx_operand *first,
                              const ulna_onnx_operand *next, size_t count) {
    for (size_t i = 0; i < count && !ulna_onnx_failed(n); i++)
        if (first[i].sequence && first[i].sequence->rank >= 0 &&
            ulna_onnx_common_rank(first[i].sequence->rank, next[i].sequence->rank) < 0)
            ulna_onnx_unsupported(n, "the items of sequence %zu must all have one known rank", i);
}

/* Gives the condition, the next states and the items to stack. */
static ulna_onnx_operand *write_body(const ulna_onnx_node *n, const ulna_onnx_loop *loop,
                                     const ulna_onnx_operand *first, size_t state_count,
                                     size_t *result_count) {
    const ulna_pb_bytes body = ulna_onnx_graph(n, "body");
    const ulna_onnx_operand *states =
        ulna_onnx_unflatten(n, first, NULL, state_count, loop->states);
    ulna_onnx_operand *arguments = ulna_onnx_allocate(n, 2 + state_count, sizeof *arguments);
    *result_count = 0;
    if (ulna_onnx_failed(n))
        return NULL;
    arguments[0].tensor = loop->iteration;
    arguments[1].tensor = loop->proceeds;
    for (size_t i = 0; i < 2; i++)
        if (ulna_onnx_argument_rank(n, body, i) == 1)
            arguments[i].tensor = as_vector(n->b, arguments[i].tensor);
    memcpy(arguments + 2, states, state_count * sizeof *states);
    ulna_onnx_operand *results =
        ulna_onnx_inline_operands(n, body, arguments, 2 + state_count, result_count);
    if (*result_count <= state_count)
        ulna_onnx_invalid(n, "its body gives %zu values for a condition and %zu states",
                          *result_count, state_count);
    for (size_t i = 0; i < *result_count && !ulna_onnx_failed(n); i++)
        if (results[i].sequence && (i == 0 || i > state_count))
            ulna_onnx_invalid(n, "result %zu of its body cannot be a sequence", i);
    if (ulna_onnx_failed(n))
        return NULL;
    expect_same_kinds(n, first, results + 1, state_count);
    return results;
}

static ulna_tensor *lower_loop(ulna_onnx_node *n) {
    const size_t state_count = n->input_count > 2 ? n->input_count - 2 : 0;
    ulna_onnx_operand *first = ulna_onnx_allocate(n, state_count, sizeof *first);
    for (size_t i = 0; i < n->input_count && !ulna_onnx_failed(n); i++) {
        const ulna_onnx_sequence *sequence = n->arguments[i] ? n->arguments[i]->sequence : NULL;
        if (i >= 2)
            first[i - 2] = (ulna_onnx_operand){n->inputs[i], sequence};
        else if (sequence)
            ulna_onnx_invalid(n, "input %zu cannot be a sequence", i);
    }
    ulna_onnx_loop loop = {.limit = n->inputs[0], .condition = n->inputs[1], .shapes_vary = true};
    loop.initial_states = ulna_onnx_flatten(n, first, state_count, &loop.state_count);
    if (!ulna_onnx_begin_loop(&loop, n))
        return NULL;
    size_t count, value_count;
    ulna_onnx_operand *results = write_body(n, &loop, first, state_count, &count);
    ulna_tensor **values = ulna_onnx_flatten(n, results, count, &value_count);
    const ulna_shape *declared = ulna_onnx_result_shapes(n, ulna_onnx_graph(n, "body"));
    ulna_shape *shapes = ulna_onnx_allocate(n, value_count, sizeof *shapes);
    ulna_onnx_operand *firsts = ulna_onnx_allocate(n, count, sizeof *firsts);
    if (!ulna_onnx_failed(n))
        expect_same_ranks(n, first, results + 1, state_count);
    if (ulna_onnx_failed(n)) {
        ulna_onnx_end_loop(&loop, NULL, NULL, 0);
        return NULL;
    }
    memcpy(shapes + loop.state_count, declared + 1 + state_count,
           (count - 1 - state_count) * sizeof *shapes);
    memcpy(firsts, first, state_count * sizeof *first);
    loop.declared_shapes = shapes;
    ulna_tensor **last = ulna_onnx_end_loop(&loop, values[0], values + 1, value_count - 1);
    return give_operands(n, ulna_onnx_unflatten(n, results + 1, firsts, count - 1, last),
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
    {"Loop", lower_loop, 0, ULNA_VARIADIC, ULNA_ONNX_TAKES_SEQUENCES},
    {"Scan", lower_scan, 0, ULNA_VARIADIC, 0},
    {0},
};
