/* Cached steps, which depend only on shapes and constants, and run only when those have changed.
 *
 * A result that outlives the cached steps is persistent: it has a buffer of its own. The tensors
 * between them lie in the arena, so a step that runs again needs their producers to run again too.
 */
#include "runtime/session.h"

void ulna_invalidate_cached_steps(ulna_frame *frame, size_t index) {
    const ulna_segment *segment = &frame->program->segments[index];
    for (size_t i = segment->first_step; i < segment->first_data_step; i++)
        frame->steps[i].is_stale = true;
    frame->segments[index].cached_at = 0;
}

/* Versions only rise, so their sum changes whenever one of them does. */
static void check_inputs(ulna_frame *frame, ulna_step_state *state) {
    const ulna_step *step = state->step;
    uint64_t versions = 0;
    for (size_t i = 0; i < step->desc.input_count; i++)
        versions += step->desc.inputs[i] ? frame->versions[step->input_slots[i]] : 0;
    state->is_stale |= versions != state->input_versions && step->dependence == ULNA_ON_SHAPES;
    state->input_versions = versions;
    for (size_t i = 0; i < step->desc.output_count && state->is_stale; i++)
        frame->versions[step->output_slots[i]]++;
}

static bool is_written_by_step(const ulna_program *program, const ulna_slot *slot) {
    const ulna_node *producer = slot->tensor->producer;
    return slot->is_stored && (slot->device || !program->nodes[producer->id].is_shape_arithmetic);
}

/* The producers write what they wrote before, so their other readers stay up to date. */
static void require_inputs(ulna_frame *frame, const ulna_step *step) {
    for (size_t i = 0; i < step->desc.input_count; i++) {
        const ulna_slot *slot = &frame->program->slots[step->input_slots[i]];
        if (step->desc.inputs[i] && !slot->is_persistent &&
            is_written_by_step(frame->program, slot))
            frame->steps[slot->first_step].is_stale = true;
    }
}

static ulna_status run_if_stale(ulna_frame *frame, size_t index) {
    if (frame->steps[index].is_stale)
        return ulna_run_steps(frame, index, index + 1);
    /* The steps before it may have queued work. */
    const ulna_step *step = frame->steps[index].step;
    return step->device && step->ends_with_wait ? ulna_stream_wait(frame->session, step->device)
                                                : ULNA_OK;
}

ulna_status ulna_update_cached_steps(ulna_frame *frame, size_t index) {
    /* Nothing that a cached step depends on changes without a reshape. */
    if (frame->segments[index].cached_at == frame->reshape_count)
        return ULNA_OK;
    const ulna_segment *segment = &frame->program->segments[index];
    size_t first = segment->first_step, end = segment->first_data_step;
    for (size_t i = first; i < end; i++)
        check_inputs(frame, &frame->steps[i]);
    for (size_t i = end; i-- > first;)
        if (frame->steps[i].is_stale)
            require_inputs(frame, frame->steps[i].step);
    for (size_t i = first; i < end; i++)
        ULNA_TRY(run_if_stale(frame, i));
    /* After a failure or a cancellation they all stay stale, since a device may not have finished.
     */
    for (size_t i = first; i < end; i++)
        frame->steps[i].is_stale = false;
    frame->segments[index].cached_at = frame->reshape_count;
    return ULNA_OK;
}
