/* The services that back ends get through ulna_host. */
#include <string.h>

#include "base/threads/workers.h"
#include "ops/support/broadcast.h"
#include "ops/window/geometry.h"
#include "runtime/session/allocations.h"

static void *allocate(ulna_compiler *compiler, size_t size) {
    return ulna_arena_allocate(&compiler->model->arena, size, 1);
}

/* Weights lie one after another in the order of their use, in a few large slabs. That suits the
 * prefetcher and huge pages. A slab's unused end is never touched, so it takes no memory. */
static void *allocate_weights(ulna_compiler *compiler, size_t size) {
    enum {
        SMALLEST_SLAB = 32 << 10 /* room for the padding of a tiny model's weights */
    };
    ulna_model *model = compiler->model;
    if (size > SIZE_MAX / 4)
        return NULL;
    size = (size_t)ulna_round_up((int64_t)size, ULNA_ALIGNMENT);
    ulna_weight_slab *slab = model->slab_count ? &model->slabs[model->slab_count - 1] : NULL;
    if (!slab || slab->size - slab->used < size) {
        /* Packing pads and may widen, so a quarter is added to the constants' own size. */
        size_t guess = compiler->constant_bytes + compiler->constant_bytes / 4 + SMALLEST_SLAB;
        ulna_weight_slab fresh = {.size = guess > size ? guess : size};
        if (!ULNA_APPEND(&model->arena, model->slabs, model->slab_count, fresh))
            return NULL;
        slab = &model->slabs[model->slab_count - 1];
        slab->bytes = ulna_runtime_allocate(model->runtime, slab->size);
        if (!slab->bytes) {
            model->slab_count--;
            return NULL;
        }
    }
    slab->used += size;
    return slab->bytes + slab->used - size;
}

static const void *pack_weights(ulna_compiler *compiler, const ulna_packing *packing) {
    ulna_cache *cache = &compiler->cache;
    uint64_t key = cache->path ? ulna_cache_key(compiler->assignee->backend->name, packing) : 0;
    const void *found = cache->path ? ulna_cache_find(cache, key, packing->packed_size) : NULL;
    if (found) {
        /* A cache is saved only after the weights have passed their checksums. */
        ulna_storage_trust(packing->constant->storage);
        return found;
    }
    if (ulna_is_interrupted(compiler->interruption))
        return NULL;
    void *packed = allocate_weights(compiler, packing->packed_size);
    if (!packed)
        return NULL;
    /* What packing leaves unwritten must not carry the process's old memory into a file. */
    if (cache->path)
        memset(packed, 0, packing->packed_size);
    packing->pack(packing->context, packed);
    if (cache->path)
        ulna_cache_add(cache, key, packed, packing->packed_size);
    return packed;
}

static ulna_status add_reference_step(ulna_compiler *compiler, const ulna_node *node,
                                      ulna_error *error) {
    return ulna_add_node_step(compiler, node, ULNA_STEP_REFERENCE, error);
}

static void evict(ulna_compiler *compiler, const ulna_tensor *constant) {
    (void)compiler;
    ulna_storage_evict(constant->storage, ulna_tensor_value(constant).size);
}

static ulna_workers *compile_workers(ulna_compiler *compiler) {
    return compiler->workers;
}

static void log_message(ulna_compiler *compiler, ulna_log_level level, const char *message) {
    ulna_log(compiler->model->runtime, level, "%s: %s", compiler->assignee->backend->name, message);
}

const ulna_host ulna_host_table = {
    .size = sizeof(ulna_host),
    .allocate = allocate,
    .allocate_weights = allocate_weights,
    .add_step = ulna_add_step,
    .add_reference_step = add_reference_step,
    .evict = evict,
    .compile_workers = compile_workers,
    .log = log_message,
    .suggest_view = ulna_suggest_view,
    .suggest_in_place = ulna_suggest_in_place,
    .parallel_for = ulna_workers_run,
    .is_private = ulna_is_private,
    .store_privately = ulna_store_privately,
    .shape_count = ulna_shape_count,
    .type_bits = ulna_type_bits,
    .type_name = ulna_type_name,
    .op_name = ulna_op_name,
    .value_get = ulna_value_get,
    .value_set = ulna_value_set,
    .is_interrupted = ulna_is_interrupted,
    .pack_weights = pack_weights,
    .is_open = ulna_is_uncovered,
    .parallel_for_on = ulna_workers_run_on,
    .window_geometry = ulna_window_geometry_of,
    .weight_axes = ulna_weight_axes_of,
    .broadcast_shapes = ulna_broadcast_shapes,
    .broadcast_strides = ulna_broadcast_strides,
    .broadcast_walk = ulna_broadcast_walk,
};
