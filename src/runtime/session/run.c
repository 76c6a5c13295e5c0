/* Running a frame: segment by segment, step by step. */
#include "runtime/session.h"

static ulna_status run_nothing(ulna_step_call *call) {
    (void)call;
    return ULNA_OK;
}

ulna_status ulna_run_reference(ulna_step_call *call) {
    const ulna_step_state *state = (const ulna_step_state *)call;
    const ulna_node *node = state->step->desc.nodes[0];
    ulna_call *node_call = &state->frame->calls[node->id];
    node_call->scratch = call->scratch;
    return ulna_node_def(node)->run(node_call);
}

static ulna_status run_view(ulna_step_call *call) {
    return call->outputs[0]->data == call->inputs[0]->data ? ULNA_OK : ulna_run_reference(call);
}

void ulna_choose_runner(ulna_step_state *state) {
    const ulna_step *step = state->step;
    if (step->device)
        state->run = ulna_run_in_domain;
    else if (state->is_empty)
        state->run = run_nothing;
    else if (step->cached_attention)
        state->run = ulna_run_with_kv_cache;
    else if (step->kind == ULNA_STEP_BACKEND)
        state->run = step->desc.run;
    else if (step->kind == ULNA_STEP_CONTROL)
        state->run = ulna_run_control;
    else if (ulna_node_def(step->desc.nodes[0])->flags & ULNA_OP_IS_VIEW)
        state->run = run_view;
    else
        state->run = ulna_run_reference;
}

ulna_status ulna_run_steps(ulna_frame *frame, size_t first, size_t end) {
    ulna_session *session = frame->session;
    bool is_watched = (session->profiler || session->observer) && session->activity == ULNA_RUNNING;
    for (size_t i = first; i < end; i++) {
        ulna_step_state *state = &frame->steps[i];
        ulna_status status = is_watched ? ulna_run_watched(state) : state->run(&state->call);
        if (status != ULNA_OK) {
            ulna_error_name_node(&session->error, state->step->desc.nodes[0]);
            return status;
        }
        ULNA_TRY(ulna_session_check_interruption(session));
    }
    return ULNA_OK;
}

static ulna_status run_segment(ulna_frame *frame, size_t index) {
    const ulna_segment *segment = &frame->program->segments[index];
    ULNA_TRY(ulna_prepare_segment(frame, index));
    if (frame->session->observer) {
        /* An observer sees every tensor in every run, and what it writes lasts for that run. */
        ulna_invalidate_cached_steps(frame, index);
        ULNA_TRY(ulna_observe_shape_arithmetic(frame, segment));
    }
    if (segment->first_step < segment->first_data_step)
        ULNA_TRY(ulna_update_cached_steps(frame, index));
    return ulna_run_steps(frame, segment->first_data_step, segment->end_step);
}

ulna_status ulna_frame_run(ulna_frame *frame) {
    ULNA_TRY(ulna_session_check_interruption(frame->session)); /* a loop may have no steps */
    for (size_t index = 0; index < frame->program->segment_count; index++)
        ULNA_TRY(run_segment(frame, index));
    return ULNA_OK;
}

ulna_status ulna_frame_prepare(ulna_frame *frame) {
    ULNA_TRY(ulna_prepare_segment(frame, 0));
    for (size_t index = 1; index < frame->program->preparable_count; index++) {
        ULNA_TRY(ulna_update_cached_steps(frame, index - 1));
        ULNA_TRY(ulna_prepare_segment(frame, index));
    }
    return ULNA_OK;
}
