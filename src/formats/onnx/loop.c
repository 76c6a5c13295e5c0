/* A counted loop with stacked results, as a WHILE. It carries, in this order: the iteration's
 * number, whether to proceed, the states, and for each stack its elements so far and the shape of
 * one. What the body captures comes last. */
#include "formats/onnx/subgraph.h"

enum {
    ITERATION,
    PROCEEDS,
    FIRST_STATE,
};

static ulna_tensor *add_state(ulna_builder *b, const ulna_tensor *initial, bool shape_varies) {
    ulna_tensor *state = ulna_onnx_add_input(b, b->graph, initial);
    for (int axis = 0; state && shape_varies && axis < state->shape.rank; axis++)
        state->shape.dims[axis] = ULNA_UNKNOWN;
    return state;
}

bool ulna_onnx_begin_loop(ulna_onnx_loop *loop, const ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    for (size_t i = 0; i < loop->state_count; i++)
        if (!loop->initial_states[i])
            ulna_onnx_invalid(n, "the first value of state %zu is missing", i);
    loop->limit = loop->limit ? as_scalar(b, loop->limit) : NULL;
    loop->condition =
        loop->condition ? as_scalar(b, loop->condition) : ulna_build_scalar(b, ULNA_BOOL, 1);
    loop->states = ulna_onnx_tensor_list(n, loop->state_count);
    ulna_onnx_enter(&loop->body, n);
    if (ulna_onnx_failed(n))
        return false;
    loop->iteration = add_state(b, &(ulna_tensor){.name = n->name, .type = ULNA_INT64}, false);
    loop->proceeds = add_state(b, loop->condition, false);
    for (size_t i = 0; i < loop->state_count; i++)
        loop->states[i] = add_state(b, loop->initial_states[i], loop->shapes_vary);
    return true;
}

/* Makes each state's dimensions dynamic until its shape holds for the next iteration too. */
static void settle_states(const ulna_onnx_loop *loop, ulna_tensor *const *next) {
    ulna_builder *b = loop->body.n->b;
    for (bool has_changed = true; has_changed && b->status == ULNA_OK;) {
        has_changed = false;
        for (size_t i = 0; i < loop->state_count; i++) {
            ulna_shape *shape = &loop->states[i]->shape;
            if (ulna_shape_compatible(shape, &next[i]->shape))
                continue;
            *shape = ulna_shape_common(shape, &next[i]->shape);
            has_changed = true;
        }
        if (has_changed)
            b->status = ulna_graph_infer(b->graph, b->error);
    }
}

static void add_stack(const ulna_onnx_node *n, ulna_tensor *item) {
    ulna_builder *b = n->b;
    if (ulna_onnx_failed(n))
        return;
    ulna_tensor like = {.name = n->name, .type = item->type, .shape = {1, {ULNA_UNKNOWN}}};
    ulna_onnx_add_output(b, CONCAT(b, 0, add_state(b, &like, false), as_vector(b, item)));
    like = (ulna_tensor){.name = n->name, .type = ULNA_INT64, .shape = {1, {item->shape.rank}}};
    add_state(b, &like, false);
    ulna_onnx_add_output(b, shape_of(b, item));
}

/* Stacks were added after the body had captured tensors, but those belong at the end. */
static void move_captured_last(const ulna_onnx_loop *loop) {
    ulna_graph *body = loop->body.graph;
    size_t first = FIRST_STATE + loop->state_count, captured = loop->body.captured_count;
    ulna_port *saved = ulna_onnx_allocate(loop->body.n, captured, sizeof *saved);
    if (ulna_onnx_failed(loop->body.n))
        return;
    ulna_port *ports = body->inputs + first;
    size_t stacks = body->input_count - first - captured;
    memcpy(saved, ports, captured * sizeof *ports);
    memmove(ports, ports + captured, stacks * sizeof *ports);
    memcpy(ports + stacks, saved, captured * sizeof *ports);
}

static void end_body(ulna_onnx_loop *loop, ulna_tensor *proceeds, ulna_tensor *const *values,
                     size_t value_count) {
    const ulna_onnx_node *n = loop->body.n;
    ulna_builder *b = n->b;
    settle_states(loop, values);
    ulna_tensor *next_iteration = plus(b, loop->iteration, 1);
    proceeds = as_scalar(b, proceeds);
    if (loop->limit) {
        ulna_tensor *limit = ulna_onnx_capture_here(n, loop->limit);
        proceeds = binary(b, ULNA_BINARY_AND, proceeds, less(b, next_iteration, limit));
    }
    ulna_onnx_add_output(b, next_iteration);
    ulna_onnx_add_output(b, proceeds);
    for (size_t i = 0; i < loop->state_count; i++)
        ulna_onnx_add_output(b, values[i]);
    for (size_t i = loop->state_count; i < value_count; i++)
        add_stack(n, values[i]);
    move_captured_last(loop);
}

static int32_t write_condition(const ulna_onnx_loop *loop) {
    ulna_builder *b = loop->body.n->b;
    ulna_onnx_subgraph condition;
    ulna_onnx_enter(&condition, loop->body.n);
    for (size_t i = 0; i < loop->body.graph->input_count; i++) {
        ulna_tensor *input = ulna_onnx_add_input(b, b->graph, loop->body.graph->inputs[i].tensor);
        if (i == PROCEEDS)
            ulna_onnx_add_output(b, input);
    }
    ulna_onnx_leave(&condition);
    return condition.index;
}

/* Fills the dynamic dimensions of `shape` from another that is compatible with it. */
static void refine(ulna_shape *shape, const ulna_shape *other) {
    if (shape->rank == ULNA_UNKNOWN)
        *shape = *other;
    for (int axis = 0; shape->rank == other->rank && axis < shape->rank; axis++)
        if (shape->dims[axis] == ULNA_UNKNOWN)
            shape->dims[axis] = other->dims[axis];
}

/* The shapes that the first iteration would give its values, which the empty results of a loop of
 * no iterations must have. They follow from the first states, or else from what the file
 * declares. */
static ulna_shape *first_shapes(const ulna_onnx_loop *loop, ulna_tensor *const *values,
                                size_t value_count) {
    const ulna_onnx_node *n = loop->body.n;
    ulna_shape *shapes = ulna_onnx_allocate(n, value_count, sizeof *shapes);
    if (ulna_onnx_failed(n) || value_count == loop->state_count)
        return shapes;
    /* The states' own entries hold their settled shapes meanwhile. */
    for (size_t i = 0; i < loop->state_count; i++) {
        shapes[i] = loop->states[i]->shape;
        loop->states[i]->shape = loop->initial_states[i]->shape;
    }
    /* A body need not make sense for states on which it never runs. */
    bool has_inferred = ulna_graph_infer(loop->body.graph, &(ulna_error){0}) == ULNA_OK;
    for (size_t i = loop->state_count; i < value_count; i++)
        shapes[i] = has_inferred ? values[i]->shape : (ulna_shape){.rank = ULNA_UNKNOWN};
    for (size_t i = 0; i < loop->state_count; i++)
        loop->states[i]->shape = shapes[i];
    n->b->status = ulna_graph_infer(loop->body.graph, n->b->error);
    for (size_t i = loop->state_count; i < value_count; i++) {
        refine(&shapes[i], &values[i]->shape);
        if (loop->declared_shapes)
            refine(&shapes[i], &loop->declared_shapes[i]);
    }
    return shapes;
}

/* A dimension that is still dynamic is 0, as in ONNX Runtime. */
static ulna_tensor *known_shape(ulna_builder *b, ulna_shape shape) {
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = ulna_max(shape.dims[axis], 0);
    return ulna_build_integers(b, shape.dims, (size_t)ulna_max(shape.rank, 0));
}

static void list_inputs(const ulna_onnx_loop *loop, ulna_tensor *const *values, size_t value_count,
                        const ulna_shape *shapes, ulna_tensor **next) {
    ulna_builder *b = loop->body.n->b;
    ulna_tensor *proceeds = loop->condition;
    if (loop->limit)
        proceeds = binary(b, ULNA_BINARY_AND, proceeds,
                          with_number(b, ULNA_BINARY_GREATER, loop->limit, 0));
    *next++ = ulna_build_scalar(b, ULNA_INT64, 0);
    *next++ = proceeds;
    for (size_t i = 0; i < loop->state_count; i++)
        *next++ = loop->initial_states[i];
    for (size_t i = loop->state_count; i < value_count; i++) {
        *next++ = ulna_build_constant(b, values[i]->type, (ulna_shape){1, {0}}, NULL);
        *next++ = known_shape(b, shapes[i]);
    }
    for (size_t i = 0; i < loop->body.captured_count; i++)
        *next++ = loop->body.captured[i];
}

ulna_tensor **ulna_onnx_end_loop(ulna_onnx_loop *loop, ulna_tensor *proceeds,
                                 ulna_tensor *const *values, size_t value_count) {
    const ulna_onnx_node *n = loop->body.n;
    ulna_builder *b = n->b;
    if (value_count < loop->state_count)
        ulna_onnx_invalid(n, "its body gives %zu values for %zu states", value_count,
                          loop->state_count);
    if (!ulna_onnx_failed(n))
        end_body(loop, proceeds, values, value_count);
    const ulna_shape *shapes = first_shapes(loop, values, value_count);
    ulna_onnx_leave(&loop->body);

    const ulna_graph *body = loop->body.graph;
    ulna_while_attrs attrs = {.condition = write_condition(loop), .body = loop->body.index};
    ulna_tensor **inputs = ulna_onnx_tensor_list(n, body->input_count);
    ulna_tensor **outputs = ulna_onnx_tensor_list(n, body->output_count);
    if (ulna_onnx_failed(n))
        return NULL;
    list_inputs(loop, values, value_count, shapes, inputs);
    ulna_build_node(b, ULNA_OP_WHILE, &attrs, inputs, body->input_count, outputs,
                    body->output_count);

    ulna_tensor **results = outputs + FIRST_STATE, **stack = results + loop->state_count;
    for (size_t i = loop->state_count; i < value_count; i++, stack += 2) {
        bool is_known = ulna_shape_is_known(&values[i]->shape);
        ulna_tensor *shape = CONCAT(b, 0, as_vector(b, outputs[ITERATION]),
                                    is_known ? known_shape(b, values[i]->shape) : stack[1]);
        results[i] = loop->flattens ? stack[0] : reshape(b, stack[0], shape);
    }
    return ulna_onnx_failed(n) ? NULL : results;
}
