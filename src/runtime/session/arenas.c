/* A session's arenas: choosing how they are planned, and finding their memory. */
#include "runtime/session.h"

enum {
    /* Tensors that grow by at most 1/8 from one reshape to the next, as a key-value cache does,
     * will soon be planned again, so a search would hardly pay. */
    GRADUAL_GROWTH_DIVISOR = 8,
    /* A plan that is adjusted to such growth may waste 1/256 more than the last search did. */
    EXTRA_WASTE_DIVISOR = 256,
};

static void raise_to(size_t *most, size_t size) {
    *most = size > *most ? size : *most;
}

size_t ulna_alignment_in(const ulna_device *device) {
    return device && device->domain.alignment > ULNA_ALIGNMENT ? device->domain.alignment
                                                               : ULNA_ALIGNMENT;
}

/* The planner works on a copy, so that it can change nothing but the offsets. */
static ulna_status ask_planner(ulna_session *session, size_t count, size_t alignment,
                               size_t *arena_size) {
    ulna_arena arena = {.runtime = session->model->runtime};
    ulna_plan_block *copy = ulna_arena_copy(&arena, session->blocks, count, sizeof *copy);
    const ulna_planner *planner = &session->planner;
    ulna_status status = copy
                             ? planner->plan(planner->user, copy, count, alignment, &session->error)
                             : ulna_out_of_memory(&session->error);
    for (size_t i = 0; i < count && status == ULNA_OK; i++)
        session->blocks[i].offset = copy[i].offset;
    ulna_arena_release(&arena);
    if (status == ULNA_OK)
        status = ulna_plan_validate(session->blocks, count, alignment, arena_size, &session->error);
    if (status != ULNA_OK)
        ulna_error_prefix(&session->error, "the memory planner failed");
    return status;
}

/* Tries the last plan's stacking on the new sizes, and tells whether the result is good enough. */
static bool adjust_plan(ulna_frame *frame, size_t domain, size_t count, ulna_arena_region *region,
                        size_t *peak) {
    ulna_stacking *stacking = &region->stacking;
    size_t last_peak = stacking->peak, size;
    if (!ulna_restack(stacking, frame->session->blocks, count, &size))
        return false;
    *peak = stacking->peak;
    region->tensor_bytes = size;
    const ulna_tensor_arena *arena = &frame->arenas[domain];
    if (size <= arena->most_tensor_bytes &&
        size + region->scratch_bytes <= arena->most_region_bytes)
        return true; /* it takes no memory that the session has not needed before */

    /* A lent arena may have been sized for a searched plan, to the byte. */
    ulna_stream *stream = &frame->session->streams[domain];
    size_t allowed = stream->arena ? 0 : stacking->searched_waste + *peak / EXTRA_WASTE_DIVISOR;
    if (size - *peak > allowed || *peak > last_peak + last_peak / GRADUAL_GROWTH_DIVISOR)
        return false;
    /* An arena of the reported size must also hold what a new session's search would find. */
    size_t offset = frame->session->depth > 0 ? arena->lent_offset : 0;
    size_t margin = stream->arena ? 0 : *peak / ULNA_TOLERATED_WASTE_DIVISOR;
    raise_to(&stream->arena_need, offset + size + margin + region->scratch_bytes);
    return true;
}

ulna_status ulna_plan_region(ulna_frame *frame, size_t domain, size_t count,
                             ulna_arena_region *region) {
    ulna_session *session = frame->session;
    size_t peak;
    if (session->planner.plan) {
        peak = ulna_peak_of_blocks(session->workspace, session->blocks, count);
        ULNA_TRY(ask_planner(session, count, ulna_alignment_in(session->streams[domain].device),
                             &region->tensor_bytes));
    } else if (!adjust_plan(frame, domain, count, region, &peak)) {
        peak = ulna_peak_of_blocks(session->workspace, session->blocks, count);
        region->tensor_bytes =
            ulna_assign_offsets(session->workspace, session->blocks, count, peak);
        ulna_remember_stacking(&region->stacking, session->blocks, count, peak,
                               region->tensor_bytes);
    }
    ulna_tensor_arena *arena = &frame->arenas[domain];
    raise_to(&arena->most_live_bytes, peak);
    raise_to(&arena->most_tensor_bytes, region->tensor_bytes);
    raise_to(&arena->most_scratch_bytes, region->scratch_bytes);
    raise_to(&arena->most_region_bytes, region->tensor_bytes + region->scratch_bytes);
    return ULNA_OK;
}

static ulna_status find_room(ulna_frame *frame, size_t domain, size_t size, ulna_place *start) {
    ulna_session *session = frame->session;
    ulna_stream *stream = &session->streams[domain];
    ulna_tensor_arena *arena = &frame->arenas[domain];
    size_t offset = session->depth > 0 ? arena->lent_offset : 0;
    raise_to(&stream->arena_need, offset + size);
    if (!stream->arena) {
        if (size > arena->memory.size || arena->memory.capacity == 0)
            ULNA_TRY(ulna_grow_buffer(session, &arena->memory, size, ULNA_FOR_ARENAS));
        *start = arena->memory.place;
        return ULNA_OK;
    }
    if (offset + size > stream->arena->extent)
        return ulna_fail(&session->error, ULNA_ERROR_MEMORY,
                         "the arena has %zu bytes, but at least %zu are needed",
                         stream->arena->extent, offset + size);
    *start = ulna_place_plus(stream->arena->place, offset);
    if (stream->device)
        start->bytes = NULL;
    return ULNA_OK;
}

ulna_status ulna_place_regions(ulna_frame *frame, ulna_segment_state *segment) {
    for (size_t domain = 0; domain < frame->session->model->domain_count; domain++) {
        ulna_arena_region *region = &segment->regions[domain];
        size_t size = region->tensor_bytes + region->scratch_bytes;
        /* A back end whose nodes fell back for want of memory may have none to give. */
        if (domain > 0 && size == 0 && !segment->has_transfers)
            continue;
        ulna_place start;
        ULNA_TRY(find_room(frame, domain, size, &start));
        segment->is_bound &= ulna_place_equal(start, region->start);
        region->start = start;
    }
    return ULNA_OK;
}

void ulna_stack_arenas(const ulna_step_state *caller, ulna_frame *callee) {
    const ulna_frame *frame = caller->frame;
    const ulna_arena_region *regions = frame->segments[caller->step->segment].regions;
    for (size_t domain = 0; domain < frame->session->model->domain_count; domain++) {
        size_t below = frame->session->depth > 0 ? frame->arenas[domain].lent_offset : 0;
        callee->arenas[domain].lent_offset = below + regions[domain].tensor_bytes;
    }
}

size_t ulna_session_arena_size(const ulna_session *session, const char *backend) {
    if (!backend)
        return session->streams[0].arena_need;
    const ulna_backend_instance *instance = ulna_model_find_backend(session->model, backend);
    if (!instance)
        return 0;
    return session->streams[ulna_domain_index(instance->device)].arena_need;
}

void ulna_session_trim(ulna_session *session) {
    if (!session)
        return;
    ulna_session_forget_results(session);
    ulna_release_buffers(session, ULNA_FOR_INPUTS);
    for (size_t i = 0; i < session->model->graph->module->graph_count; i++) {
        for (size_t output = 0; output < session->entries[i].output_count; output++)
            session->entries[i].outputs[output].value.data = NULL;
        for (size_t domain = 0; domain < session->model->domain_count; domain++) {
            ulna_tensor_arena *arena = &session->frames[i].arenas[domain];
            arena->most_tensor_bytes = arena->most_scratch_bytes = 0;
            arena->most_live_bytes = arena->most_region_bytes = 0;
        }
    }
}

static ulna_status check_arena(const ulna_session *session, const ulna_buffer *arena,
                               ulna_error *error) {
    if (arena->device && arena->model != session->model)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the arena belongs to another model");
    size_t alignment = ulna_alignment_in(arena->device);
    size_t start = arena->device ? arena->place.offset : (uintptr_t)arena->place.bytes;
    if (!arena->info.is_dense || arena->info.is_read_only || start % alignment != 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "an arena must be writable, without gaps, and aligned to %zu bytes",
                         alignment);
    return ULNA_OK;
}

ulna_status ulna_session_set_arena(ulna_session *session, ulna_buffer *arena, ulna_error *error) {
    ULNA_TRY(ulna_require_session(session, error));
    if (arena)
        ULNA_TRY(check_arena(session, arena, error));
    ulna_session_trim(session);
    for (size_t domain = 0; domain < session->model->domain_count; domain++) {
        ulna_stream *stream = &session->streams[domain];
        if (arena && arena->device != stream->device)
            continue;
        ulna_buffer *old = stream->arena;
        stream->arena = ulna_buffer_retain(arena);
        ulna_buffer_release(old);
    }
    return ULNA_OK;
}

ulna_status ulna_session_set_planner(ulna_session *session, const ulna_planner *planner,
                                     ulna_error *error) {
    ULNA_TRY(ulna_require_session(session, error));
    ulna_planner full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_planner, &full, planner, error));
    if (planner && !full.plan)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "a planner needs its function");
    session->planner = full;
    ulna_session_trim(session);
    return ULNA_OK;
}
