/* Reshaping a segment: shapes, shape arithmetic, the steps' choices, and then memory. */
#include <string.h>

#include "base/os/clock.h"
#include "runtime/session/allocations.h"

static bool inputs_changed(const ulna_frame *frame, size_t index) {
    const ulna_segment *segment = &frame->program->segments[index];
    for (size_t i = 0; i < segment->input_count; i++) {
        const ulna_value *now = &frame->values[segment->inputs[i].tensor->id];
        const ulna_value *before = &frame->segments[index].inputs[i].value;
        if (!ulna_shape_equal(&now->shape, &before->shape) ||
            (segment->inputs[i].watch_data && memcmp(now->data, before->data, now->size) != 0))
            return true;
    }
    return false;
}

static ulna_status remember_inputs(ulna_frame *frame, size_t index) {
    const ulna_segment *segment = &frame->program->segments[index];
    for (size_t i = 0; i < segment->input_count; i++) {
        ulna_owned_value *copy = &frame->segments[index].inputs[i];
        const ulna_value *now = &frame->values[segment->inputs[i].tensor->id];
        copy->value = *now;
        if (segment->inputs[i].watch_data)
            ULNA_TRY(ulna_copy_value(frame->session, &copy->memory, ULNA_FOR_SCRATCH, &copy->value,
                                     now));
    }
    return ULNA_OK;
}

static bool has_elements(ulna_value *const *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (values[i]->size > 0)
            return true;
    return false;
}

static ulna_status evaluate(ulna_frame *frame, ulna_call *call) {
    ulna_session *session = frame->session;
    for (size_t i = 0; i < call->output_count; i++) {
        ulna_value *output = call->outputs[i];
        ulna_allocation *allocation = &frame->allocations[call->node->outputs[i]->id];
        ULNA_TRY(ulna_allocate_value(session, &allocation->own, ULNA_FOR_TENSORS, output,
                                     &output->shape));
    }
    ULNA_TRY(ulna_grow_buffer(session, &session->scratch, call->scratch_size, ULNA_FOR_SCRATCH));
    call->scratch = session->scratch.place.bytes;
    if (call->output_count == 0 || has_elements(call->outputs, call->output_count))
        ULNA_TRY(ulna_node_def(call->node)->run(call));
    return ulna_session_check_interruption(session);
}

static ulna_status infer(ulna_frame *frame, const ulna_node *node) {
    ulna_call *call = &frame->calls[node->id];
    const ulna_node_info *info = &frame->program->nodes[node->id];
    if (info->sets_own_shapes)
        return ULNA_OK;
    call->scratch_size = 0;
    for (size_t i = 0; i < call->output_count; i++) {
        call->outputs[i]->shape = (ulna_shape){.rank = ULNA_UNKNOWN};
        call->outputs[i]->data = NULL;
        call->outputs[i]->row_stride = 0;
    }
    ULNA_TRY(ulna_node_def(node)->infer(call));
    for (size_t i = 0; i < call->output_count; i++) {
        ulna_value *output = call->outputs[i];
        ULNA_TRY(ulna_checked_size(frame->session->model->runtime, output->type, &output->shape,
                                   &output->size, call->error));
        ULNA_TRY(ulna_quant_check_shape(&output->quant, &output->shape, call->error));
        /* Passes and back ends relied on what was inferred when the model was compiled. */
        if (!ulna_shape_compatible(&output->shape, &node->outputs[i]->shape))
            return ulna_fail(call->error, ULNA_ERROR_INVALID, "gives %s, but was compiled for %s",
                             ulna_shape_text(&output->shape).text,
                             ulna_shape_text(&node->outputs[i]->shape).text);
    }
    return info->is_shape_arithmetic ? evaluate(frame, call) : ULNA_OK;
}

static ulna_status reshape_step(ulna_step_state *state) {
    const ulna_step *step = state->step;
    const ulna_node *node = step->desc.nodes[0];
    ulna_step_call *call = &state->call;
    call->scratch_size = call->table_size = 0;
    call->kernel = step->desc.kernel;
    state->is_bound = false;
    state->is_empty =
        !ulna_node_has_effects(node) && !has_elements(call->outputs, call->output_count);
    ulna_choose_runner(state);
    if (state->is_empty)
        return ULNA_OK;
    if (step->kind == ULNA_STEP_REFERENCE) {
        call->scratch_size = state->frame->calls[node->id].scratch_size;
        if (ulna_node_def(node)->flags & ULNA_OP_IS_VIEW)
            ulna_suggest_view(call, call->outputs[0], call->inputs[0], 0, 0);
    }
    if (step->desc.reshape)
        ULNA_TRY(step->desc.reshape(call));
    uint64_t limit = state->frame->session->model->runtime->limits.tensor_bytes;
    limit = limit < SIZE_MAX / 4 ? limit : SIZE_MAX / 4;
    if (call->scratch_size > limit || call->table_size > limit)
        return ulna_fail(call->error, ULNA_ERROR_LIMIT,
                         "needs more working memory than a tensor may take");
    return ULNA_OK;
}

static size_t aligned(size_t size) {
    return (size_t)ulna_round_up((int64_t)size, ULNA_ALIGNMENT);
}

static ulna_status reshape_steps(ulna_frame *frame, size_t index) {
    ulna_session *session = frame->session;
    const ulna_segment *segment = &frame->program->segments[index];
    ulna_arena_region *regions = frame->segments[index].regions;
    for (size_t domain = 0; domain < session->model->domain_count; domain++)
        regions[domain].scratch_bytes = 0;
    size_t tables_size = 0;
    for (size_t i = segment->first_step; i < segment->end_step; i++) {
        ulna_step_state *state = &frame->steps[i];
        ulna_status status = reshape_step(state);
        if (status == ULNA_OK &&
            !ulna_checked_add(tables_size, aligned(state->call.table_size), &tables_size))
            status = ulna_out_of_memory(&session->error);
        if (status != ULNA_OK) {
            ulna_error_name_node(&session->error, state->step->desc.nodes[0]);
            return status;
        }
        ulna_arena_region *region = &regions[ulna_domain_index(state->step->device)];
        if (state->call.scratch_size > region->scratch_bytes)
            region->scratch_bytes = state->call.scratch_size;
    }
    ulna_session_buffer *tables = &frame->segments[index].tables;
    ULNA_TRY(ulna_grow_buffer(session, tables, tables_size, ULNA_FOR_SCRATCH));

    uint8_t *table = tables->place.bytes;
    for (size_t i = segment->first_step; i < segment->end_step; i++) {
        ulna_step_state *state = &frame->steps[i];
        state->call.table = table;
        table += aligned(state->call.table_size);
        if (!state->is_empty && state->step->desc.fill_table)
            state->step->desc.fill_table(&state->call);
    }
    return ULNA_OK;
}

static ulna_status reshape(ulna_frame *frame, size_t index) {
    const ulna_segment *segment = &frame->program->segments[index];
    for (const ulna_node *node = segment->first_node; node != segment->end_node;
         node = node->next) {
        ulna_status status = infer(frame, node);
        if (status != ULNA_OK) {
            ulna_error_name_node(&frame->session->error, node);
            return status;
        }
    }
    ulna_reset_allocations(frame, segment);
    ULNA_TRY(reshape_steps(frame, index));
    ULNA_TRY(ulna_plan_memory(frame, index));
    return remember_inputs(frame, index);
}

ulna_status ulna_prepare_segment(ulna_frame *frame, size_t index) {
    ulna_segment_state *state = &frame->segments[index];
    if (!state->is_ready || inputs_changed(frame, index)) {
        state->is_ready = false;
        ulna_session *session = frame->session;
        uint64_t start_ns = session->profiler ? ulna_now_ns() : 0;
        ULNA_TRY(reshape(frame, index));
        if (session->profiler)
            session->reshape_ns += ulna_now_ns() - start_ns;
        state->is_ready = true;
    }
    return ulna_bind_allocations(frame, index);
}
