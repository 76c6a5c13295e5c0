/* Reshaping a segment: its shapes, then its steps, then its memory.
 *
 * Only the steps whose operands have changed are reshaped. The others keep their state, their
 * tables and their hints for aliasing. A reshape that fails leaves all that in doubt, so the next
 * is full.
 */
#include "base/os/clock.h"
#include "runtime/session/allocations.h"

static bool has_elements(ulna_value *const *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (values[i]->size > 0)
            return true;
    return false;
}

/* For a step that has not been reshaped, since its operands' shapes have not changed. */
static bool has_new_stride(const ulna_frame *frame, const ulna_step_call *call) {
    for (size_t i = 0; i < call->input_count; i++)
        if (call->inputs[i] &&
            frame->reshaped_at[call->inputs[i] - frame->values] == frame->reshape_count)
            return true;
    for (size_t i = 0; i < call->output_count; i++)
        if (frame->reshaped_at[call->outputs[i] - frame->values] == frame->reshape_count)
            return true;
    return false;
}

/* Forgets what the step last asked for its outputs, and brings device copies' shapes up to date. */
static void reset_outputs(ulna_frame *frame, const ulna_step *step) {
    for (size_t i = 0; i < step->desc.output_count && !step->sets_own_shapes; i++) {
        size_t slot = step->output_slots[i], host_slot = step->desc.outputs[i]->id;
        ulna_value *value = &frame->values[slot];
        if (slot != host_slot) {
            value->shape = frame->values[host_slot].shape;
            value->size = frame->values[host_slot].size;
        }
        ulna_allocation *allocation = &frame->allocations[slot];
        allocation->size = value->size;
        allocation->is_private = false;
        allocation->may_overwrite[0] = allocation->may_overwrite[1] = NULL;
    }
}

/* A step's reshape() is promised operands with neither data nor strides. */
static void hide_placement(const ulna_step_state *state, ulna_value *const *values, size_t count) {
    const ulna_segment *segment = &state->frame->program->segments[state->step->segment];
    for (size_t i = 0; i < count; i++) {
        if (values[i] && ulna_allocation_of(state->frame, values[i])->segment == segment) {
            values[i]->row_stride = 0;
            ulna_put_at(values[i], (ulna_place){0});
        }
    }
}

static void restore_strides(const ulna_frame *frame, ulna_value *const *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (values[i])
            values[i]->row_stride = ulna_allocation_of(frame, values[i])->row_stride;
}

static ulna_status call_reshape(ulna_step_state *state) {
    ulna_step_call *call = &state->call;
    hide_placement(state, call->inputs, call->input_count);
    hide_placement(state, call->outputs, call->output_count);
    ulna_status status = state->step->desc.reshape(call);
    restore_strides(state->frame, call->inputs, call->input_count);
    restore_strides(state->frame, call->outputs, call->output_count);
    return status;
}

static ulna_status find_table(ulna_step_state *state) {
    ulna_step_call *call = &state->call;
    ulna_session *session = state->frame->session;
    uint64_t limit = session->model->runtime->limits.tensor_bytes;
    limit = limit < SIZE_MAX / 4 ? limit : SIZE_MAX / 4;
    if (call->scratch_size > limit || call->table_size > limit)
        return ulna_fail(call->error, ULNA_ERROR_LIMIT,
                         "needs more working memory than a tensor may take");
    if (call->table_size > 0)
        ULNA_TRY(ulna_grow_buffer(session, &state->table, call->table_size, ULNA_FOR_SCRATCH));
    /* Even an empty table has an address, which a step may add offsets of 0 to. */
    call->table = call->table_size > 0 ? state->table.place.bytes : call->state;
    return ULNA_OK;
}

static ulna_status reshape_step(ulna_step_state *state) {
    const ulna_step *step = state->step;
    const ulna_node *node = step->desc.nodes[0];
    ulna_step_call *call = &state->call;
    reset_outputs(state->frame, step);
    call->scratch_size = call->table_size = state->hint_count = 0;
    call->kernel = step->desc.kernel;
    state->frame->needs_reshape[step->index] = true;
    state->is_bound = false;
    state->is_stale |= step->dependence == ULNA_ON_SHAPES;
    state->is_empty =
        !has_elements(call->outputs, call->output_count) && !ulna_node_has_effects(node);
    ulna_choose_runner(state);
    if (state->is_empty)
        return ULNA_OK;
    if (step->kind == ULNA_STEP_REFERENCE) {
        call->scratch_size = state->frame->calls[node->id].scratch_size;
        if (ulna_node_def(node)->flags & ULNA_OP_IS_VIEW)
            ulna_suggest_view(call, call->outputs[0], call->inputs[0], 0, 0);
    }
    ulna_status status = step->desc.reshape ? call_reshape(state) : ULNA_OK;
    if (status == ULNA_OK)
        status = find_table(state);
    if (status != ULNA_OK)
        ulna_error_name_node(call->error, node);
    return status;
}

/* A step's table may depend on its operands' strides, and is filled only after its reshape(). */
static ulna_status reshape_for_strides(ulna_frame *frame, const ulna_segment *segment) {
    for (size_t i = segment->first_step; i < segment->end_step; i++) {
        ulna_step_state *state = &frame->steps[i];
        if (!frame->needs_reshape[i] && has_new_stride(frame, &state->call))
            ULNA_TRY(reshape_step(state));
    }
    return ULNA_OK;
}

/* Fills the tables of the steps that were reshaped, and finds the scratch that all steps need. */
static void finish_steps(ulna_frame *frame, size_t index) {
    const ulna_segment *segment = &frame->program->segments[index];
    ulna_arena_region *regions = frame->segments[index].regions;
    for (size_t domain = 0; domain < frame->session->model->domain_count; domain++)
        regions[domain].scratch_bytes = 0;
    for (size_t i = segment->first_step; i < segment->end_step; i++) {
        ulna_step_state *state = &frame->steps[i];
        if (frame->needs_reshape[i] && !state->is_empty && state->step->desc.fill_table)
            state->step->desc.fill_table(&state->call);
        frame->needs_reshape[i] = false;
        ulna_arena_region *region = &regions[state->domain];
        if (state->call.scratch_size > region->scratch_bytes)
            region->scratch_bytes = state->call.scratch_size;
    }
}

static ulna_status reshape(ulna_frame *frame, size_t index, bool is_full) {
    const ulna_segment *segment = &frame->program->segments[index];
    frame->reshape_count++;
    ULNA_TRY(ulna_infer_segment(frame, index, is_full));
    for (size_t i = segment->first_step; i < segment->end_step; i++)
        if (is_full || frame->needs_reshape[i])
            ULNA_TRY(reshape_step(&frame->steps[i]));
    if (ulna_grant_aliases(frame, segment))
        ULNA_TRY(reshape_for_strides(frame, segment));
    finish_steps(frame, index);
    return ulna_plan_memory(frame, index, is_full || !frame->segments[index].is_planned);
}

ulna_status ulna_prepare_segment(ulna_frame *frame, size_t index) {
    ulna_segment_state *state = &frame->segments[index];
    bool is_full = !state->is_ready;
    if (is_full || !state->is_planned || ulna_segment_inputs_changed(frame, index)) {
        state->is_ready = false;
        ulna_session *session = frame->session;
        uint64_t start_ns = session->profiler ? ulna_now_ns() : 0;
        ULNA_TRY(reshape(frame, index, is_full));
        if (session->profiler)
            session->reshape_ns += ulna_now_ns() - start_ns;
        state->is_ready = state->is_planned = true;
    }
    return ulna_bind_allocations(frame, index);
}
