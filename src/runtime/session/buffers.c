/* The buffers that a session owns, which grow on demand. */
#include <string.h>

#include "runtime/session.h"

static ulna_status allocate(ulna_session *session, ulna_device *device, size_t size,
                            ulna_place *place) {
    *place = (ulna_place){0};
    if (device)
        return ulna_device_allocate(device, size, &place->memory, &session->error);
    place->bytes = ulna_runtime_allocate(session->model->runtime, size);
    if (!place->bytes)
        return ulna_fail(&session->error, ULNA_ERROR_MEMORY, "cannot allocate %zu bytes", size);
    return ULNA_OK;
}

static void release(ulna_session *session, ulna_session_buffer *buffer) {
    ulna_forget_imports(session, buffer->place.bytes, buffer->capacity);
    ulna_device_release(buffer->device, buffer->place.memory);
    ulna_runtime_free(session->model->runtime, buffer->place.bytes, buffer->capacity);
    buffer->place = (ulna_place){0};
    buffer->size = buffer->capacity = 0;
}

/* A domain has no copy of its own, so this goes through the host. */
static ulna_status copy_in_domain(ulna_session *session, ulna_device *device, void *target,
                                  void *source, size_t size) {
    ulna_place host;
    ULNA_TRY(ulna_stream_wait(session, device));
    ULNA_TRY(allocate(session, NULL, size, &host));
    ulna_status status = ulna_device_transfer(
        device, (ulna_transfer){source, 0, host.bytes, size, .to_domain = false}, &session->error);
    if (status == ULNA_OK)
        status = ulna_device_transfer(
            device, (ulna_transfer){target, 0, host.bytes, size, .to_domain = true},
            &session->error);
    ulna_runtime_free(session->model->runtime, host.bytes, size);
    return status;
}

static ulna_status keep(ulna_session *session, const ulna_session_buffer *buffer, ulna_place place,
                        size_t size) {
    if (!buffer->device) {
        memcpy(place.bytes, buffer->place.bytes, size);
        return ULNA_OK;
    }
    const ulna_status status =
        copy_in_domain(session, buffer->device, place.memory, buffer->place.memory, size);
    if (status != ULNA_OK)
        ulna_device_release(buffer->device, place.memory);
    return status;
}

ulna_status ulna_extend_buffer(ulna_session *session, ulna_session_buffer *buffer, size_t size,
                               size_t kept, ulna_purpose purpose) {
    if (buffer->capacity == 0 || size > buffer->capacity) {
        /* What has grown once, like a key-value cache, tends to grow again, so half is added. */
        size_t generous = buffer->capacity + buffer->capacity / 2 + 1;
        size_t capacity = size > generous ? size : generous;
        ulna_place place;
        ULNA_TRY(allocate(session, buffer->device, capacity, &place));
        if (!buffer->is_listed) {
            buffer->is_listed = true;
            buffer->next = session->buffers;
            session->buffers = buffer;
        }
        if (kept > 0)
            ULNA_TRY(keep(session, buffer, place, kept));
        release(session, buffer);
        buffer->place = place;
        buffer->capacity = capacity;
        buffer->purpose = purpose;
    }
    buffer->size = size > buffer->size ? size : buffer->size;
    return ULNA_OK;
}

ulna_status ulna_grow_buffer(ulna_session *session, ulna_session_buffer *buffer, size_t size,
                             ulna_purpose purpose) {
    return ulna_extend_buffer(session, buffer, size, 0, purpose);
}

ulna_status ulna_allocate_value(ulna_session *session, ulna_session_buffer *buffer,
                                ulna_purpose purpose, ulna_value *value, const ulna_shape *shape) {
    size_t size;
    ULNA_TRY(
        ulna_checked_size(session->model->runtime, value->type, shape, &size, &session->error));
    ULNA_TRY(ulna_grow_buffer(session, buffer, size, purpose));
    value->shape = *shape;
    value->size = size;
    value->data = buffer->place.bytes;
    return ULNA_OK;
}

ulna_status ulna_copy_value(ulna_session *session, ulna_session_buffer *buffer,
                            ulna_purpose purpose, ulna_value *copy, const ulna_value *source) {
    ULNA_TRY(ulna_grow_buffer(session, buffer, source->size, purpose));
    const void *elements = source->data;
    copy->shape = source->shape;
    copy->size = source->size;
    copy->data = memcpy(buffer->place.bytes, elements, source->size);
    return ULNA_OK;
}

void ulna_release_buffers(ulna_session *session, ulna_purpose end) {
    for (ulna_session_buffer *buffer = session->buffers; buffer; buffer = buffer->next)
        if (buffer->purpose < end)
            release(session, buffer);
}
