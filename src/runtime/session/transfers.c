/* Transfer steps: moving a tensor into or out of a memory domain as cheaply as possible. */
#include "runtime/session.h"

typedef struct ulna_transfer_state {
    ulna_edge_strategy strategy; /* in the present run */
    ulna_device *device;
    ulna_session_buffer spare; /* for an external device copy that could not be imported */
    /* The last range that it tried to import, and the handle, unless that was refused. */
    const uint8_t *bytes;
    size_t size;
    void *imported;
    struct ulna_transfer_state *next;
} ulna_transfer_state;

/* The source and the destination of a transfer. */
typedef struct ends {
    bool is_inward;
    size_t host_slot, device_copy_slot;
    ulna_value *host, *device_copy;
} ends;

size_t ulna_transfer_state_size(void) {
    return sizeof(ulna_transfer_state);
}

static ends ends_of(const ulna_step_state *step_state) {
    const ulna_step *step = step_state->step;
    bool is_inward = step_state->frame->program->slots[step->output_slots[0]].device != NULL;
    size_t host = is_inward ? step->input_slots[0] : step->output_slots[0];
    size_t device_copy = is_inward ? step->output_slots[0] : step->input_slots[0];
    return (ends){is_inward, host, device_copy, &step_state->frame->values[host],
                  &step_state->frame->values[device_copy]};
}

static void forget(ulna_transfer_state *state) {
    ulna_device_release(state->device, state->imported);
    state->imported = NULL;
    state->bytes = NULL;
}

void ulna_forget_imports(ulna_session *session, const uint8_t *bytes, size_t size) {
    for (ulna_transfer_state *state = session->transfers; bytes && state; state = state->next)
        if ((uintptr_t)state->bytes - (uintptr_t)bytes < size)
            forget(state);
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
static void *import(ulna_step_state *step_state, ends e) {
    ulna_session *session = step_state->frame->session;
    ulna_transfer_state *state = step_state->call.state;
    if (state->bytes == e.host->data && state->size == e.host->size)
        return state->imported;
    if (!state->device) {
        state->device = step_state->step->device;
        state->next = session->transfers;
        session->transfers = state;
    }
    forget(state);
    state->bytes = e.host->data;
    state->size = e.host->size;
    ulna_external external = {sizeof external, ULNA_EXTERNAL_POINTER, .pointer = e.host->data,
                              .is_read_only = e.is_inward};
    const ulna_buffer *arena = session->streams[0].arena;
    if (lies_in_dma_buf(session->selected, e.host->data) || (arena && arena->is_dma_buf))
        external.flags = ULNA_EXTERNAL_IS_DMA_BUF;
    ulna_error refusal;
    refusal.message[0] = '\0';
    if (ulna_device_import(state->device, &external, state->size, &state->imported, &refusal) !=
        ULNA_OK)
        ulna_log(session->model->runtime, ULNA_LOG_INFO, "'%s' is copied: %s", e.host->name,
                 refusal.message);
    return state->imported;
}

static ulna_status place_device_copy(ulna_step_state *step_state, ends e) {
    ulna_frame *frame = step_state->frame;
    ulna_transfer_state *state = step_state->call.state;
    ulna_device *device = step_state->step->device;
    ulna_session_port *port = frame->allocations[e.host_slot].port;
    const ulna_buffer *buffer = ulna_usable_buffer(frame->session, port, e.host->size);

    /* A bound buffer in this domain serves as the device copy. An output's later readers get it
     * from the host. */
    if (buffer && buffer->device == device && e.is_inward == port->is_input &&
        buffer->place.offset % device->domain.alignment == 0) {
        port->is_in_domain = !buffer->place.bytes;
        state->strategy = buffer->place.bytes           ? ULNA_EDGE_IMPORTED
                          : port->slot->is_read_on_host ? ULNA_EDGE_COPIED
                                                        : ULNA_EDGE_DIRECT;
        ulna_put_at(e.device_copy, (ulna_place){NULL, buffer->place.memory, buffer->place.offset});
        return ULNA_OK;
    }
    void *imported = device->domain.shares_host_memory ? import(step_state, e) : NULL;
    if (imported) {
        state->strategy = ULNA_EDGE_IMPORTED;
        ulna_put_at(e.device_copy, (ulna_place){.memory = imported});
        return ULNA_OK;
    }
    if (buffer && e.is_inward == port->is_input)
        ULNA_TRY(ulna_note_copy(frame->session, port,
                                "a back end that works in memory of its own does not import it"));
    state->spare.device = device;
    ULNA_TRY(ulna_grow_buffer(frame->session, &state->spare, e.host->size, ULNA_FOR_TENSORS));
    ulna_put_at(e.device_copy, state->spare.place);
    return ULNA_OK;
}

ulna_status ulna_bind_transfer(ulna_step_state *step_state) {
    ulna_transfer_state *state = step_state->call.state;
    ends e = ends_of(step_state);
    state->strategy = ULNA_EDGE_COPIED;
    /* An empty tensor needs no memory, but kernels may count on a handle. */
    if (step_state->is_empty)
        ulna_put_at(e.device_copy, step_state->frame->segments[step_state->step->segment]
                                       .regions[step_state->step->device->index]
                                       .start);
    else if (step_state->frame->program->slots[e.device_copy_slot].is_external)
        ULNA_TRY(place_device_copy(step_state, e));
    step_state->call.kernel = ulna_transfer_kernel(e.is_inward, state->strategy);
    return ULNA_OK;
}

ulna_status ulna_run_transfer(ulna_step_state *step_state) {
    const ulna_transfer_state *state = step_state->call.state;
    if (state->strategy == ULNA_EDGE_DIRECT)
        return ULNA_OK;
    ends e = ends_of(step_state);
    ulna_transfer transfer = {
        .memory = e.device_copy->memory,
        .offset = e.device_copy->offset,
        .host = e.host->data,
        .size = e.host->size,
        .to_domain = e.is_inward,
        .is_shared = state->strategy == ULNA_EDGE_IMPORTED,
    };
    return ulna_stream_transfer(step_state->frame->session, step_state->step->device, &transfer);
}

size_t ulna_transfer_bytes_copied(const ulna_step_state *step_state) {
    const ulna_transfer_state *state = step_state->call.state;
    return state->strategy == ULNA_EDGE_COPIED ? step_state->call.outputs[0]->size : 0;
}
