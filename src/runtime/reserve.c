/* A session's growing blocks of tensor memory. */
#include <string.h>

#include "runtime/session.h"

ulna_status ulna_reserve_grow(ulna_session *session, ulna_reserve *reserve, size_t size,
                              ulna_purpose purpose) {
    if (!reserve->bytes || size > reserve->capacity) {
        /* What has grown once, like a key-value cache, tends to grow again. */
        size_t generous = reserve->capacity + reserve->capacity / 2;
        size_t capacity = size > generous ? size : generous;
        const ulna_runtime *runtime = session->model->runtime;
        uint8_t *bytes = ulna_runtime_allocate(runtime, capacity);
        if (!bytes)
            return ulna_fail(&session->error, ULNA_ERROR_MEMORY, "cannot allocate %zu bytes",
                             capacity);
        if (!reserve->bytes) {
            reserve->next = session->reserves;
            session->reserves = reserve;
        }
        ulna_runtime_free(runtime, reserve->bytes, reserve->capacity);
        reserve->bytes = bytes;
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
    value->data = reserve->bytes;
    return ULNA_OK;
}

void ulna_release_reserves(ulna_session *session) {
    for (const ulna_reserve *reserve = session->reserves; reserve; reserve = reserve->next)
        ulna_runtime_free(session->model->runtime, reserve->bytes, reserve->capacity);
}

void ulna_session_report_memory(const ulna_session *session, ulna_memory_report *report) {
    size_t bytes[ULNA_PURPOSE_COUNT] = {0};
    for (const ulna_reserve *reserve = session->reserves; reserve; reserve = reserve->next)
        bytes[reserve->purpose] += reserve->size;
    ulna_memory_report full = {
        .size = report->size,
        .arena_bytes = bytes[ULNA_FOR_TENSORS],
        .live_bytes = bytes[ULNA_FOR_TENSORS],
        .scratch_bytes = bytes[ULNA_FOR_SCRATCH],
        .input_bytes = bytes[ULNA_FOR_INPUTS],
        .variable_bytes = bytes[ULNA_FOR_VARIABLES],
    };
    const ulna_model *model = session->model;
    for (size_t i = 0; i < model->graph->module->graph_count; i++)
        full.live_bytes -= session->frames[i].arena.size - session->frames[i].live_bytes;
    for (size_t i = 0; i < model->slab_count; i++)
        full.weight_bytes += model->slabs[i].used;
    memcpy(report, &full, report->size < sizeof full ? report->size : sizeof full);
}
