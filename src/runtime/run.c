/* Running a frame: segment by segment, step by step. */
#include "runtime/session.h"

static ulna_status run_reference(ulna_step_state *state) {
    const ulna_node *node = state->step->desc.nodes[0];
    const ulna_op_def *def = ulna_node_def(node);
    ulna_call *call = &state->frame->calls[node->id];
    if (def->flags & ULNA_OP_IS_VIEW && call->outputs[0]->data == call->inputs[0]->data)
        return ULNA_OK;
    call->scratch = state->call.scratch;
    return def->run(call);
}

static ulna_status run_step(ulna_step_state *state) {
    if (state->is_idle)
        return ULNA_OK;
    state->call.scratch = state->frame->session->scratch.bytes;
    switch (state->step->kind) {
    case ULNA_STEP_CONTROL:
        return ulna_run_control(state);
    case ULNA_STEP_REFERENCE:
        return run_reference(state);
    default:
        return state->step->desc.run(&state->call);
    }
}

ulna_status ulna_frame_run(ulna_frame *frame) {
    ulna_session *session = frame->session;
    const ulna_program *program = frame->program;
    bool is_watched = session->profiler || session->observer;
    for (size_t index = 0; index < program->segment_count; index++) {
        ULNA_TRY(ulna_prepare_segment(frame, index));
        const ulna_segment *segment = &program->segments[index];
        for (size_t i = segment->first_step; i < segment->end_step; i++) {
            ulna_step_state *state = &frame->steps[i];
            ulna_status status = is_watched ? ulna_run_watched(state, run_step) : run_step(state);
            if (status != ULNA_OK) {
                ulna_error_name_node(&session->error, state->step->desc.nodes[0]);
                return status;
            }
        }
    }
    return ULNA_OK;
}
