/* A session's growing blocks of tensor memory. */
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

static void release(ulna_session *session, ulna_reserve *reserve) {
    ulna_forget_imports(session, reserve->place.bytes, reserve->capacity);
    ulna_device_release(reserve->device, reserve->place.memory);
    ulna_runtime_free(session->model->runtime, reserve->place.bytes, reserve->capacity);
    reserve->place = (ulna_place){0};
    reserve->size = reserve->capacity = 0;
}

ulna_status ulna_reserve_grow(ulna_session *session, ulna_reserve *reserve, size_t size,
                              ulna_purpose purpose) {
    if (reserve->capacity == 0 || size > reserve->capacity) {
        /* What has grown once, like a key-value cache, tends to grow again. */
        size_t generous = reserve->capacity + reserve->capacity / 2 + 1;
        size_t capacity = size > generous ? size : generous;
        ulna_place place;
        ULNA_TRY(allocate(session, reserve->device, capacity, &place));
        if (!reserve->is_listed) {
            reserve->is_listed = true;
            reserve->next = session->reserves;
            session->reserves = reserve;
        }
        release(session, reserve);
        reserve->place = place;
        reserve->capacity = capacity;
        reserve->purpose = purpose;
    }
    reserve->size = size > reserve->size ? size : reserve->size;
    return ULNA_OK;
}

ulna_status ulna_reserve_for(ulna_session *session, ulna_reserve *reserve, ulna_purpose purpose,
                             ulna_value *value, const ulna_shape *shape) {
    size_t size;
    ULNA_TRY(
        ulna_checked_size(session->model->runtime, value->type, shape, &size, &session->error));
    ULNA_TRY(ulna_reserve_grow(session, reserve, size, purpose));
    value->shape = *shape;
    value->size = size;
    value->data = reserve->place.bytes;
    return ULNA_OK;
}

ulna_status ulna_reserve_copy(ulna_session *session, ulna_reserve *reserve, ulna_purpose purpose,
                              ulna_value *copy, const ulna_value *source) {
    ULNA_TRY(ulna_reserve_grow(session, reserve, source->size, purpose));
    const void *elements = source->data;
    copy->shape = source->shape;
    copy->size = source->size;
    copy->data = memcpy(reserve->place.bytes, elements, source->size);
    return ULNA_OK;
}

void ulna_release_reserves(ulna_session *session, ulna_purpose end) {
    for (ulna_reserve *reserve = session->reserves; reserve; reserve = reserve->next)
        if (reserve->purpose < end)
            release(session, reserve);
}
