/* Giving each tensor of a segment its memory. */
#include "runtime/session/homes.h"

void ulna_clear_homes(ulna_frame *frame, const ulna_segment *segment) {
    ulna_home *home;
    FOR_EACH_RESULT (home, frame, segment) {
        const ulna_slot *slot = ulna_home_slot(frame, home);
        ulna_value *value = ulna_home_value(frame, home);
        if (slot->device) {
            *value = frame->values[slot->tensor->id];
            value->row_stride = 0;
            ulna_put_at(value, (ulna_place){0});
        }
        size_t last = slot->last_step < segment->end_step ? slot->last_step : segment->end_step;
        *home = (ulna_home){
            .segment = slot->is_adrift ? NULL : segment,
            .size = value->size,
            .is_exported = slot->is_exported,
            .holds_output = slot->last_step == SIZE_MAX,
            .target = home->terminal,
            .block = {.first_step = step, .last_step = last},
            .own = home->own,
            .terminal = home->terminal,
        };
    }
}

static bool is_planned_in(const ulna_frame *frame, const ulna_segment *segment,
                          const ulna_home *home, size_t domain) {
    return ulna_has_block(home, segment) &&
           ulna_domain_index(ulna_home_slot(frame, home)->device) == domain;
}

static ulna_status plan_domain(ulna_frame *frame, size_t index, size_t domain) {
    ulna_session *session = frame->session;
    const ulna_segment *segment = &frame->program->segments[index];
    size_t alignment = ulna_alignment_in(session->lanes[domain].device), count = 0, total = 0;
    ulna_home *home;
    FOR_EACH_RESULT (home, frame, segment) {
        if (!is_planned_in(frame, segment, home, domain))
            continue;
        if (home->size > SIZE_MAX / 4 || total > SIZE_MAX / 4)
            return ulna_out_of_memory(&session->error);
        home->block.size = (size_t)ulna_round_up((int64_t)home->size, (int64_t)alignment);
        total += home->block.size;
        session->blocks[count++] = home->block;
    }
    ULNA_TRY(ulna_plan_span(frame, domain, count, &frame->segments[index].spans[domain]));
    const ulna_plan_block *planned = session->blocks;
    FOR_EACH_RESULT (home, frame, segment)
        if (is_planned_in(frame, segment, home, domain))
            home->block.offset = planned++->offset;
    return ULNA_OK;
}

ulna_status ulna_settle_homes(ulna_frame *frame, size_t index) {
    ulna_session *session = frame->session;
    const ulna_segment *segment = &frame->program->segments[index];
    ulna_segment_state *state = &frame->segments[index];
    ulna_grant_overwrites(frame, segment);

    state->is_bound = false;
    state->borrower_count = 0;
    ulna_home *home;
    FOR_EACH_RESULT (home, frame, segment) {
        const ulna_home *root = ulna_root_of(home, segment);
        if (root->segment != segment || root->target)
            state->borrowers[state->borrower_count++] = (size_t)(home - frame->homes);
        else if (home == root && home->is_exported)
            ULNA_TRY(ulna_reserve_grow(session, &home->own, home->size, ULNA_FOR_TENSORS));
    }
    for (size_t domain = 0; domain < session->model->domain_count; domain++)
        ULNA_TRY(plan_domain(frame, index, domain));
    return ULNA_OK;
}

/* An output's buffer that is too small must be replaced before a run, so preparing need not find
 * other memory for it. Transfers are bound to their addresses at once, though. */
static bool awaits_buffer(const ulna_frame *frame, size_t index, const ulna_home *root) {
    const ulna_buffer *buffer = root->target->buffer;
    return frame->session->activity == ULNA_PREPARING && !frame->segments[index].has_transfers &&
           buffer && root->size > buffer->info.bytes;
}

static ulna_status find_place(ulna_frame *frame, size_t index, ulna_home *root, ulna_place *place) {
    if (root->segment != &frame->program->segments[index]) {
        *place = ulna_place_of(ulna_home_value(frame, root));
    } else if (root->target) {
        const ulna_buffer *buffer = ulna_usable_buffer(frame->session, root->target, root->size);
        *place = (ulna_place){.bytes = buffer ? buffer->place.bytes : NULL};
        if (!place->bytes && !awaits_buffer(frame, index, root)) {
            ULNA_TRY(ulna_reserve_grow(frame->session, &root->own, root->size, ULNA_FOR_TENSORS));
            *place = root->own.place;
        }
    } else if (root->is_exported) {
        *place = root->own.place;
    } else {
        size_t domain = ulna_domain_index(ulna_home_slot(frame, root)->device);
        *place = ulna_place_plus(frame->segments[index].spans[domain].start, root->block.offset);
    }
    return ULNA_OK;
}

static ulna_status bind(ulna_frame *frame, size_t index, ulna_home *home) {
    size_t offset = 0;
    ulna_place place;
    ULNA_TRY(find_place(frame, index,
                        ulna_find_root(home, &frame->program->segments[index], &offset), &place));
    ulna_put_at(ulna_home_value(frame, home), ulna_place_plus(place, offset));
    return ULNA_OK;
}

static ulna_status bind_borrowers(ulna_frame *frame, size_t index) {
    const ulna_segment_state *state = &frame->segments[index];
    for (size_t i = 0; i < state->borrower_count; i++)
        ULNA_TRY(bind(frame, index, &frame->homes[state->borrowers[i]]));
    return ULNA_OK;
}

static ulna_status bind_all(ulna_frame *frame, size_t index) {
    const ulna_segment *segment = &frame->program->segments[index];
    ulna_home *home;
    FOR_EACH_RESULT (home, frame, segment)
        ULNA_TRY(bind(frame, index, home));
    for (size_t i = segment->first_step; i < segment->end_step; i++) {
        ulna_step_state *state = &frame->steps[i];
        const ulna_span *span =
            &frame->segments[index].spans[ulna_domain_index(state->step->device)];
        ulna_place scratch = ulna_place_plus(span->start, span->tensor_bytes);
        state->call.scratch = scratch.bytes;
        state->call.scratch_memory = scratch.memory;
        state->call.scratch_offset = scratch.offset;
    }
    frame->segments[index].is_bound = true;
    return ULNA_OK;
}

ulna_status ulna_bind_homes(ulna_frame *frame, size_t index) {
    ulna_segment_state *state = &frame->segments[index];
    ULNA_TRY(ulna_place_spans(frame, state));
    ULNA_TRY(state->is_bound ? bind_borrowers(frame, index) : bind_all(frame, index));
    if (!state->has_transfers)
        return ULNA_OK;
    /* Twins that are adrift follow the host's tensors, and their views follow them. */
    const ulna_segment *segment = &frame->program->segments[index];
    for (size_t i = segment->first_step; i < segment->end_step; i++)
        if (frame->steps[i].step->kind == ULNA_STEP_TRANSFER)
            ULNA_TRY(ulna_bind_crossing(&frame->steps[i]));
    return bind_borrowers(frame, index);
}
