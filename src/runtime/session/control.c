/* Control flow, variables and the seed. */
#include <inttypes.h>
#include <string.h>

#include "base/os/entropy.h"
#include "runtime/session.h"

/* One of a loop's values. The body reads one buffer while its result is copied to the other. */
typedef struct carried_value {
    ulna_value value;
    ulna_session_buffer buffers[2];
    size_t spare;
} carried_value;

size_t ulna_control_state_size(const ulna_node *node) {
    return node->op == ULNA_OP_WHILE ? node->input_count * sizeof(carried_value) : 0;
}

static ulna_status give_result(const ulna_step_state *state, size_t index,
                               const ulna_value *result) {
    ulna_frame *frame = state->frame;
    const ulna_node *node = state->step->desc.nodes[0];
    const ulna_tensor *tensor = node->outputs[index];
    ulna_value *output = state->call.outputs[index];
    if (!ulna_shape_compatible(&result->shape, &tensor->shape))
        return ulna_fail(state->call.error, ULNA_ERROR_INVALID, "gives %s, but was compiled for %s",
                         ulna_shape_text(&result->shape).text,
                         ulna_shape_text(&tensor->shape).text);
    if (state->step->sets_own_shapes)
        return ulna_copy_value(frame->session, &frame->buffers[tensor->id], ULNA_FOR_TENSORS,
                               output, result);
    memcpy(output->data, result->data, result->size);
    return ULNA_OK;
}

static ulna_status call_subgraph(const ulna_step_state *caller, ulna_frame *callee) {
    ulna_stack_arenas(caller, callee);
    callee->session->depth++;
    ulna_status status = ulna_frame_run(callee);
    callee->session->depth--;
    return status;
}

static ulna_status read_condition(const ulna_value *condition, bool *holds, ulna_error *error) {
    if (ulna_shape_count(&condition->shape) != 1)
        return ulna_fail(error, ULNA_ERROR_INVALID, "the condition is %s, not one element",
                         ulna_shape_text(&condition->shape).text);
    *holds = ulna_value_get_integer(condition, 0) != 0;
    return ULNA_OK;
}

static ulna_status run_if(const ulna_step_state *state, const ulna_if_attrs *attrs) {
    const ulna_step_call *call = &state->call;
    bool holds;
    ULNA_TRY(read_condition(call->inputs[0], &holds, call->error));
    ulna_frame *branch =
        &state->frame->session->frames[holds ? attrs->then_graph : attrs->else_graph];
    for (size_t i = 1; i < call->input_count; i++)
        ULNA_TRY(ulna_frame_bind_input(branch, i - 1, call->inputs[i]));
    ULNA_TRY(call_subgraph(state, branch));
    for (size_t i = 0; i < call->output_count; i++)
        ULNA_TRY(give_result(state, i, ulna_frame_output(branch, i)));
    return ULNA_OK;
}

static ulna_status call_with_carried(const ulna_step_state *state, ulna_frame *callee) {
    const carried_value *carried = state->call.state;
    for (size_t i = 0; i < callee->program->graph->input_count; i++)
        ULNA_TRY(ulna_frame_bind_input(callee, i, &carried[i].value));
    return call_subgraph(state, callee);
}

static ulna_status carry(ulna_session *session, carried_value *carried, const ulna_value *next,
                         const ulna_value *unchanged) {
    if (next == unchanged)
        return ULNA_OK;
    ulna_session_buffer *spare = &carried->buffers[carried->spare];
    carried->spare ^= 1;
    return ulna_copy_value(session, spare, ULNA_FOR_TENSORS, &carried->value, next);
}

static ulna_status run_while(const ulna_step_state *state, const ulna_while_attrs *attrs) {
    const ulna_step_call *call = &state->call;
    ulna_session *session = state->frame->session;
    ulna_frame *condition = &session->frames[attrs->condition],
               *body = &session->frames[attrs->body];
    uint64_t limit = session->model->runtime->limits.loop_iterations;
    carried_value *carried = call->state;
    for (size_t i = 0; i < call->input_count; i++)
        carried[i].value = *call->inputs[i];

    for (;;) {
        bool holds;
        ULNA_TRY(call_with_carried(state, condition));
        ULNA_TRY(read_condition(ulna_frame_output(condition, 0), &holds, call->error));
        if (!holds)
            break;
        if (++session->loop_iterations > limit)
            return ulna_fail(call->error, ULNA_ERROR_LIMIT,
                             "the run passes the limit of %" PRIu64 " loop iterations", limit);
        ULNA_TRY(call_with_carried(state, body));
        for (size_t i = 0; i < call->output_count; i++)
            ULNA_TRY(carry(session, &carried[i], ulna_frame_output(body, i),
                           &body->values[body->program->graph->inputs[i].tensor->id]));
    }
    for (size_t i = 0; i < call->output_count; i++)
        ULNA_TRY(give_result(state, i, &carried[i].value));
    return ULNA_OK;
}

static ulna_status run_call_once(const ulna_step_state *state, const ulna_call_once_attrs *attrs) {
    ulna_frame *callee = &state->frame->session->frames[attrs->graph];
    if (!callee->has_run_once)
        ULNA_TRY(call_subgraph(state, callee));
    callee->has_run_once = true;
    return ULNA_OK;
}

ulna_status ulna_ensure_seed(ulna_session *session, ulna_error *error) {
    if (session->seed == 0 && !ulna_draw_entropy(&session->seed))
        return ulna_fail(error, ULNA_ERROR_IO,
                         "the system gives no random seed; set one in the session's options");
    return ULNA_OK;
}

static ulna_status run_seed(const ulna_step_state *state) {
    uint64_t *seed = &state->frame->session->seed;
    ULNA_TRY(ulna_ensure_seed(state->frame->session, state->call.error));
    return give_result(state, 0,
                       &(ulna_value){.type = ULNA_UINT64, .data = seed, .size = sizeof *seed});
}

ulna_status ulna_run_control(ulna_step_call *call) {
    const ulna_step_state *state = (const ulna_step_state *)call;
    ulna_session *session = state->frame->session;
    const ulna_node *node = state->step->desc.nodes[0];
    if (node->op == ULNA_OP_IF)
        return run_if(state, node->attrs);
    if (node->op == ULNA_OP_WHILE)
        return run_while(state, node->attrs);
    if (node->op == ULNA_OP_CALL_ONCE)
        return run_call_once(state, node->attrs);
    if (node->op == ULNA_OP_SEED)
        return run_seed(state);
    ulna_owned_value *variable =
        &session->variables[((const ulna_variable_attrs *)node->attrs)->variable];
    if (node->op == ULNA_OP_READ_VARIABLE)
        return give_result(state, 0, &variable->value);
    return ulna_copy_value(session, &variable->memory, ULNA_FOR_VARIABLES, &variable->value,
                           call->inputs[0]);
}
