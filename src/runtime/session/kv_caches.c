/* A session's key-value caches: making room in them, and running the steps that use them. */
#include <inttypes.h>
#include <string.h>

#include "ops/matrix/cached_attention.h"
#include "runtime/session.h"

static size_t count_kv_caches(const ulna_module *module) {
    size_t count = 0;
    for (size_t i = 0; i < module->graph_count; i++) {
        for (const ulna_node *node = module->graphs[i]->first_node; node; node = node->next) {
            const ulna_cached_attention_attrs *attrs = node->attrs;
            if (node->op == ULNA_OP_CACHED_ATTENTION && (size_t)attrs->cache >= count)
                count = (size_t)attrs->cache + 1;
        }
    }
    return count;
}

static ulna_owned_kv_cache *cache_of(const ulna_session *session, const ulna_step *step) {
    return &session->kv_caches[((const ulna_cached_attention_attrs *)step->cached_attention->attrs)
                                   ->cache];
}

/* A cache lies where its steps work. Those in a domain see it while they are reshaped, too. */
static void place_kv_caches(const ulna_session *session, const ulna_frame *frame) {
    for (size_t i = 0; i < frame->program->step_count; i++) {
        ulna_step_state *state = &frame->steps[i];
        if (!state->step->cached_attention || !state->step->device)
            continue;
        ulna_owned_kv_cache *owned = cache_of(session, state->step);
        owned->memory.device = state->step->device;
        state->call.kv_cache = &owned->cache;
    }
}

ulna_status ulna_create_kv_caches(ulna_session *session) {
    session->kv_cache_count = count_kv_caches(session->model->graph->module);
    session->kv_caches = ULNA_NEW(&session->arena, ulna_owned_kv_cache, session->kv_cache_count);
    if (!session->kv_caches)
        return ulna_out_of_memory(&session->error);
    for (size_t i = 0; i < session->kv_cache_count; i++)
        session->kv_caches[i].cache.type = ULNA_FLOAT32;
    for (size_t i = 0; i < session->model->graph->module->graph_count; i++)
        place_kv_caches(session, &session->frames[i]);
    return ULNA_OK;
}

ulna_status ulna_read_kv_cache(const ulna_owned_kv_cache *owned, ulna_arena *arena,
                               ulna_kv_cache *cache, ulna_error *error) {
    *cache = owned->cache;
    const size_t size = (size_t)ulna_kv_cache_size(cache, cache->length);
    if (!owned->memory.device || size == 0)
        return ULNA_OK;
    cache->pages = ULNA_NEW(arena, uint8_t, size);
    if (!cache->pages)
        return ulna_out_of_memory(error);
    return ulna_device_transfer(
        owned->memory.device,
        (ulna_transfer){cache->memory, 0, cache->pages, size, .to_domain = false}, error);
}

ulna_status ulna_write_kv_cache(ulna_owned_kv_cache *owned, const ulna_kv_cache *source,
                                ulna_error *error) {
    ulna_kv_cache *cache = &owned->cache;
    const size_t size = (size_t)ulna_kv_cache_size(source, source->length);
    const ulna_transfer transfer = {cache->memory, 0, source->pages, size, .to_domain = true};
    cache->length = 0;
    if (size > 0 && owned->memory.device)
        ULNA_TRY(ulna_device_transfer(owned->memory.device, transfer, error));
    else if (size > 0)
        memcpy(cache->pages, source->pages, size);
    cache->length = source->length;
    return ULNA_OK;
}

ulna_status ulna_reserve_kv_cache(ulna_session *session, ulna_owned_kv_cache *owned,
                                  int64_t tokens) {
    ulna_kv_cache *cache = &owned->cache;
    const int64_t room = ulna_max(tokens, session->kv_capacity);
    const ulna_shape pages = {4,
                              {ulna_divide_up(room, ULNA_PAGE_TOKENS), cache->heads,
                               ULNA_PAGE_TOKENS, ulna_kv_token_size(cache)}};
    size_t size;
    ULNA_TRY(
        ulna_checked_size(session->model->runtime, ULNA_UINT8, &pages, &size, &session->error));
    ULNA_TRY(ulna_extend_buffer(session, &owned->memory, size,
                                (size_t)ulna_kv_cache_size(cache, cache->length),
                                ULNA_FOR_VARIABLES));
    cache->pages = owned->memory.place.bytes;
    cache->memory = owned->memory.place.memory;
    return ULNA_OK;
}

/* Cuts the cache to the node's position. An empty one takes its shape from the node. */
static ulna_status cut(ulna_kv_cache *cache, const ulna_call *call) {
    const int64_t position = ulna_value_get_integer(call->inputs[ULNA_CACHED_POSITION], 0);
    const int64_t *k = call->inputs[ULNA_CACHED_KEY]->shape.dims;
    const int64_t *v = call->inputs[ULNA_CACHED_VALUE]->shape.dims;
    const ulna_kv_cache wanted = {
        cache->type, k[ULNA_CACHED_HEADS], k[ULNA_CACHED_DEPTH], v[ULNA_CACHED_DEPTH],
        position,    cache->pages,         cache->memory};
    if (position < 0 || position > cache->length)
        return ulna_fail(call->error, ULNA_ERROR_INVALID,
                         "the position is %" PRId64 ", but the cache holds %" PRId64 " tokens",
                         position, cache->length);
    if (position > 0 && !ulna_kv_shapes_match(&wanted, cache))
        return ulna_fail(call->error, ULNA_ERROR_INVALID,
                         "its keys and values have another shape than those in the cache");
    const ulna_value *bias = call->inputs[ULNA_CACHED_BIAS];
    const int64_t keys = position + k[ULNA_CACHED_TOKENS];
    const int64_t biases = bias ? ulna_shape_last(&bias->shape) : 1;
    if (biases != 1 && biases < keys)
        return ulna_fail(call->error, ULNA_ERROR_INVALID,
                         "the bias covers %" PRId64 " keys, but there are %" PRId64, biases, keys);
    *cache = wanted;
    return ULNA_OK;
}

ulna_status ulna_run_with_kv_cache(ulna_step_call *call) {
    ulna_step_state *state = (ulna_step_state *)call;
    ulna_session *session = state->frame->session;
    const ulna_node *node = state->step->cached_attention;
    ulna_call *node_call = &state->frame->calls[node->id];
    ulna_owned_kv_cache *owned = cache_of(session, state->step);
    if (owned->memory.device != state->step->device)
        return ulna_fail(
            call->error, ULNA_ERROR_UNSUPPORTED,
            "its cache is in the memory of back end '%s', which did not take this node",
            owned->memory.device->backend);
    ulna_kv_cache *cache = &owned->cache;
    const int64_t tokens = node_call->inputs[ULNA_CACHED_KEY]->shape.dims[ULNA_CACHED_TOKENS];
    ULNA_TRY(cut(cache, node_call));
    if (tokens == 0)
        return ULNA_OK;
    ULNA_TRY(ulna_reserve_kv_cache(session, owned, cache->length + tokens));
    call->kv_cache = node_call->kv_cache = cache;
    ULNA_TRY(state->step->device                      ? ulna_enqueue_step(state)
             : state->step->kind == ULNA_STEP_BACKEND ? state->step->desc.run(call)
                                                      : ulna_run_reference(call));
    /* An interrupted kernel may not have stored its tokens. */
    ULNA_TRY(ulna_session_check_interruption(session));
    cache->length += tokens;
    return ULNA_OK;
}

static ulna_status copy_kv_cache(ulna_session *session, ulna_owned_kv_cache *owned,
                                 const ulna_owned_kv_cache *source, ulna_arena *arena) {
    ulna_kv_cache from;
    ULNA_TRY(ulna_read_kv_cache(source, arena, &from, &session->error));
    owned->cache = from;
    owned->cache.length = 0;
    ULNA_TRY(ulna_reserve_kv_cache(session, owned, from.length));
    return ulna_write_kv_cache(owned, &from, &session->error);
}

ulna_status ulna_copy_kv_caches(ulna_session *session, const ulna_session *source) {
    for (size_t i = 0; i < session->kv_cache_count; i++) {
        ulna_arena arena = {.runtime = session->model->runtime};
        const ulna_status status =
            copy_kv_cache(session, &session->kv_caches[i], &source->kv_caches[i], &arena);
        ulna_arena_release(&arena);
        ULNA_TRY(status);
    }
    return ULNA_OK;
}
