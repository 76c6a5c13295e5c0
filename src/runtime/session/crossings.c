/* Transfer steps: taking a tensor across the border of a memory domain as cheaply as possible. */
#include "runtime/session.h"

typedef struct ulna_crossing {
    ulna_edge_strategy strategy; /* in the present run */
    ulna_device *device;
    ulna_reserve spare; /* for a twin that is adrift and has nowhere better to lie */
    /* The last range that it tried to import, and the handle, unless that was refused. */
    const uint8_t *bytes;
    size_t size;
    void *imported;
    struct ulna_crossing *next;
} ulna_crossing;

typedef struct ends {
    bool is_inward;
    size_t host_slot, twin_slot;
    ulna_value *host, *twin;
} ends;

size_t ulna_crossing_size(void) {
    return sizeof(ulna_crossing);
}

static ends ends_of(const ulna_step_state *state) {
    const ulna_step *step = state->step;
    bool is_inward = state->frame->program->slots[step->output_slots[0]].device != NULL;
    size_t host = is_inward ? step->input_slots[0] : step->output_slots[0];
    size_t twin = is_inward ? step->output_slots[0] : step->input_slots[0];
    return (ends){is_inward, host, twin, &state->frame->values[host], &state->frame->values[twin]};
}

static void forget(ulna_crossing *crossing) {
    ulna_device_release(crossing->device, crossing->imported);
    crossing->imported = NULL;
    crossing->bytes = NULL;
}

void ulna_forget_imports(ulna_session *session, const uint8_t *bytes, size_t size) {
    for (ulna_crossing *crossing = session->crossings; bytes && crossing; crossing = crossing->next)
        if ((uintptr_t)crossing->bytes - (uintptr_t)bytes < size)
            forget(crossing);
}

static bool lies_in_dma_buf(const ulna_entry *entry, const void *bytes) {
    for (size_t i = 0; i < entry->input_count + entry->output_count; i++) {
        const ulna_buffer *buffer = entry->inputs[i].buffer;
        if (buffer && buffer->is_dma_buf &&
            (uintptr_t)bytes - (uintptr_t)buffer->place.bytes < buffer->extent)
            return true;
    }
    return false;
}

/* The handle for the host's end, or NULL if the domain refuses it. */
static void *import(ulna_step_state *state, ends e) {
    ulna_session *session = state->frame->session;
    ulna_crossing *crossing = state->call.state;
    if (crossing->bytes == e.host->data && crossing->size == e.host->size)
        return crossing->imported;
    if (!crossing->device) {
        crossing->device = state->step->device;
        crossing->next = session->crossings;
        session->crossings = crossing;
    }
    forget(crossing);
    crossing->bytes = e.host->data;
    crossing->size = e.host->size;
    ulna_external external = {sizeof external, ULNA_EXTERNAL_POINTER, .pointer = e.host->data,
                              .is_read_only = e.is_inward};
    const ulna_buffer *arena = session->lanes[0].arena;
    if (lies_in_dma_buf(session->selected, e.host->data) || (arena && arena->is_dma_buf))
        external.flags = ULNA_EXTERNAL_IS_DMA_BUF;
    ulna_error refusal;
    refusal.message[0] = '\0';
    if (ulna_device_import(crossing->device, &external, crossing->size, &crossing->imported,
                           &refusal) != ULNA_OK)
        ulna_log(session->model->runtime, ULNA_LOG_INFO, "'%s' is copied: %s", e.host->name,
                 refusal.message);
    return crossing->imported;
}

static ulna_status place_twin(ulna_step_state *state, ends e) {
    ulna_frame *frame = state->frame;
    ulna_crossing *crossing = state->call.state;
    ulna_device *device = state->step->device;
    ulna_terminal *terminal = frame->homes[e.host_slot].terminal;
    const ulna_buffer *buffer = ulna_usable_buffer(frame->session, terminal, e.host->size);

    /* A buffer in this domain is the twin. An output's later readers get it from the host. */
    if (buffer && buffer->device == device && e.is_inward == terminal->is_input &&
        buffer->place.offset % device->domain.alignment == 0) {
        terminal->is_in_domain = !buffer->place.bytes;
        crossing->strategy = buffer->place.bytes               ? ULNA_EDGE_IMPORTED
                             : terminal->slot->is_read_on_host ? ULNA_EDGE_COPIED
                                                               : ULNA_EDGE_DIRECT;
        ulna_put_at(e.twin, (ulna_place){NULL, buffer->place.memory, buffer->place.offset});
        return ULNA_OK;
    }
    void *imported = device->domain.shares_host_memory ? import(state, e) : NULL;
    if (imported) {
        crossing->strategy = ULNA_EDGE_IMPORTED;
        ulna_put_at(e.twin, (ulna_place){.memory = imported});
        return ULNA_OK;
    }
    if (buffer && e.is_inward == terminal->is_input)
        ULNA_TRY(ulna_note_copy(frame->session, terminal,
                                "a back end that works in memory of its own does not import it"));
    crossing->spare.device = device;
    ULNA_TRY(ulna_reserve_grow(frame->session, &crossing->spare, e.host->size, ULNA_FOR_TENSORS));
    ulna_put_at(e.twin, crossing->spare.place);
    return ULNA_OK;
}

ulna_status ulna_bind_crossing(ulna_step_state *state) {
    ulna_crossing *crossing = state->call.state;
    ends e = ends_of(state);
    crossing->strategy = ULNA_EDGE_COPIED;
    /* An empty tensor needs no memory, but kernels may count on a handle. */
    if (state->is_idle)
        ulna_put_at(
            e.twin,
            state->frame->segments[state->step->segment].spans[state->step->device->index].start);
    else if (state->frame->program->slots[e.twin_slot].is_adrift)
        ULNA_TRY(place_twin(state, e));
    state->call.kernel = ulna_transfer_kernel(e.is_inward, crossing->strategy);
    return ULNA_OK;
}

ulna_status ulna_run_crossing(ulna_step_state *state) {
    const ulna_crossing *crossing = state->call.state;
    if (crossing->strategy == ULNA_EDGE_DIRECT)
        return ULNA_OK;
    ends e = ends_of(state);
    ulna_transfer transfer = {
        .memory = e.twin->memory,
        .offset = e.twin->offset,
        .host = e.host->data,
        .size = e.host->size,
        .to_domain = e.is_inward,
        .is_shared = crossing->strategy == ULNA_EDGE_IMPORTED,
    };
    return ulna_lane_transfer(state->frame->session, state->step->device, &transfer);
}

size_t ulna_crossing_bytes_copied(const ulna_step_state *state) {
    const ulna_crossing *crossing = state->call.state;
    return crossing->strategy == ULNA_EDGE_COPIED ? state->call.outputs[0]->size : 0;
}
