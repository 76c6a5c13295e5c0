/* Giving each tensor of a segment its memory. */
#include "runtime/session/allocations.h"

void ulna_reset_allocations(ulna_frame *frame, const ulna_segment *segment) {
    ulna_allocation *allocation;
    FOR_EACH_RESULT (allocation, frame, segment) {
        const ulna_slot *slot = ulna_allocation_slot(frame, allocation);
        ulna_value *value = ulna_allocation_value(frame, allocation);
        if (slot->device) {
            *value = frame->values[slot->tensor->id];
            value->row_stride = 0;
            ulna_put_at(value, (ulna_place){0});
        }
        size_t last = slot->last_step < segment->end_step ? slot->last_step : segment->end_step;
        *allocation = (ulna_allocation){
            .segment = slot->is_external ? NULL : segment,
            .size = value->size,
            .needs_own_buffer = slot->needs_own_buffer,
            .holds_output = slot->last_step == SIZE_MAX,
            .target = allocation->port,
            .block = {.first_step = step, .last_step = last},
            .own = allocation->own,
            .port = allocation->port,
        };
    }
}

static bool is_planned_in(const ulna_frame *frame, const ulna_segment *segment,
                          const ulna_allocation *allocation, size_t domain) {
    return ulna_has_block(allocation, segment) &&
           ulna_domain_index(ulna_allocation_slot(frame, allocation)->device) == domain;
}

static ulna_status plan_domain(ulna_frame *frame, size_t index, size_t domain) {
    ulna_session *session = frame->session;
    const ulna_segment *segment = &frame->program->segments[index];
    size_t alignment = ulna_alignment_in(session->streams[domain].device), count = 0, total = 0;
    ulna_allocation *allocation;
    FOR_EACH_RESULT (allocation, frame, segment) {
        if (!is_planned_in(frame, segment, allocation, domain))
            continue;
        if (allocation->size > SIZE_MAX / 4 || total > SIZE_MAX / 4)
            return ulna_out_of_memory(&session->error);
        allocation->block.size =
            (size_t)ulna_round_up((int64_t)allocation->size, (int64_t)alignment);
        total += allocation->block.size;
        session->blocks[count++] = allocation->block;
    }
    ULNA_TRY(ulna_plan_region(frame, domain, count, &frame->segments[index].regions[domain]));
    const ulna_plan_block *planned = session->blocks;
    FOR_EACH_RESULT (allocation, frame, segment)
        if (is_planned_in(frame, segment, allocation, domain))
            allocation->block.offset = planned++->offset;
    return ULNA_OK;
}

ulna_status ulna_plan_memory(ulna_frame *frame, size_t index) {
    ulna_session *session = frame->session;
    const ulna_segment *segment = &frame->program->segments[index];
    ulna_segment_state *state = &frame->segments[index];
    ulna_grant_overwrites(frame, segment);

    state->is_bound = false;
    state->movable_count = 0;
    ulna_allocation *allocation;
    FOR_EACH_RESULT (allocation, frame, segment) {
        const ulna_allocation *root = ulna_root_of(allocation, segment);
        if (root->segment != segment || root->target)
            state->movable_slots[state->movable_count++] =
                (size_t)(allocation - frame->allocations);
        else if (allocation == root && allocation->needs_own_buffer)
            ULNA_TRY(
                ulna_grow_buffer(session, &allocation->own, allocation->size, ULNA_FOR_TENSORS));
    }
    for (size_t domain = 0; domain < session->model->domain_count; domain++)
        ULNA_TRY(plan_domain(frame, index, domain));
    return ULNA_OK;
}

/* An output's buffer that is too small must be replaced before a run, so preparing need not find
 * other memory for it. Transfers are bound to their addresses at once, though. */
static bool awaits_buffer(const ulna_frame *frame, size_t index, const ulna_allocation *root) {
    const ulna_buffer *buffer = root->target->buffer;
    return frame->session->activity == ULNA_PREPARING && !frame->segments[index].has_transfers &&
           buffer && root->size > buffer->info.bytes;
}

static ulna_status find_place(ulna_frame *frame, size_t index, ulna_allocation *root,
                              ulna_place *place) {
    if (root->segment != &frame->program->segments[index]) {
        *place = ulna_place_of(ulna_allocation_value(frame, root));
    } else if (root->target) {
        const ulna_buffer *buffer = ulna_usable_buffer(frame->session, root->target, root->size);
        *place = (ulna_place){.bytes = buffer ? buffer->place.bytes : NULL};
        if (!place->bytes && !awaits_buffer(frame, index, root)) {
            ULNA_TRY(ulna_grow_buffer(frame->session, &root->own, root->size, ULNA_FOR_TENSORS));
            *place = root->own.place;
        }
    } else if (root->needs_own_buffer) {
        *place = root->own.place;
    } else {
        size_t domain = ulna_domain_index(ulna_allocation_slot(frame, root)->device);
        *place = ulna_place_plus(frame->segments[index].regions[domain].start, root->block.offset);
    }
    return ULNA_OK;
}

static ulna_status bind(ulna_frame *frame, size_t index, ulna_allocation *allocation) {
    size_t offset = 0;
    ulna_place place;
    ULNA_TRY(find_place(frame, index,
                        ulna_find_root(allocation, &frame->program->segments[index], &offset),
                        &place));
    ulna_put_at(ulna_allocation_value(frame, allocation), ulna_place_plus(place, offset));
    return ULNA_OK;
}

static ulna_status bind_movable(ulna_frame *frame, size_t index) {
    const ulna_segment_state *state = &frame->segments[index];
    for (size_t i = 0; i < state->movable_count; i++)
        ULNA_TRY(bind(frame, index, &frame->allocations[state->movable_slots[i]]));
    return ULNA_OK;
}

static ulna_status bind_all(ulna_frame *frame, size_t index) {
    const ulna_segment *segment = &frame->program->segments[index];
    ulna_allocation *allocation;
    FOR_EACH_RESULT (allocation, frame, segment)
        ULNA_TRY(bind(frame, index, allocation));
    for (size_t i = segment->first_step; i < segment->end_step; i++) {
        ulna_step_state *state = &frame->steps[i];
        const ulna_arena_region *region =
            &frame->segments[index].regions[ulna_domain_index(state->step->device)];
        ulna_place scratch = ulna_place_plus(region->start, region->tensor_bytes);
        state->call.scratch = scratch.bytes;
        state->call.scratch_memory = scratch.memory;
        state->call.scratch_offset = scratch.offset;
    }
    frame->segments[index].is_bound = true;
    return ULNA_OK;
}

ulna_status ulna_bind_allocations(ulna_frame *frame, size_t index) {
    ulna_segment_state *state = &frame->segments[index];
    ULNA_TRY(ulna_place_regions(frame, state));
    ULNA_TRY(state->is_bound ? bind_movable(frame, index) : bind_all(frame, index));
    if (!state->has_transfers)
        return ULNA_OK;
    /* Device_copies that are external follow the host's tensors, and their views follow them. */
    const ulna_segment *segment = &frame->program->segments[index];
    for (size_t i = segment->first_step; i < segment->end_step; i++)
        if (frame->steps[i].step->kind == ULNA_STEP_TRANSFER)
            ULNA_TRY(ulna_bind_transfer(&frame->steps[i]));
    return bind_movable(frame, index);
}
