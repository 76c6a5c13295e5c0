/* What every layer shares: allocator, limits, log, and what the user registered. */
#ifndef ULNA_BASE_RUNTIME_H
#define ULNA_BASE_RUNTIME_H

#include <stdatomic.h>

#include <ulna/backend.h>

#include "base/arena.h"
#include "base/plugins.h"
#include "base/sized.h"

/* A flag for Ulna's own back ends alone: it takes block types, ULNA_DYNAMIC_BLOCKS, ROTATE and
 * CACHED_ATTENTION. No other back end is offered those. */
#define ULNA_BACKEND_RUNS_DECODERS (UINT64_C(1) << 63)

struct ulna_runtime {
    atomic_size_t references;
    ulna_arena arena;
    ulna_allocator allocator;
    ulna_limits limits;
    atomic_uint_least64_t held_bytes; /* what counts towards `limits.memory_bytes` */
    atomic_size_t refused_bytes; /* the last request that it refused, until a message tells of it */
    atomic_uint_least64_t storage_count; /* that have ever been made */
    ulna_log_fn *log;
    void *log_user;
    const ulna_custom_op **custom_ops;
    size_t custom_op_count;
    const ulna_backend **backends;
    size_t backend_count; /* the registered ones; plug-ins are numbered after them */
    ulna_plugins plugins;
    ulna_thread_pool *thread_pool;
};

/* A runtime with no back ends yet. */
ulna_status ulna_runtime_create_bare(const ulna_runtime_options *options, ulna_runtime **runtime,
                                     ulna_error *error);
ulna_runtime *ulna_runtime_retain(ulna_runtime *runtime);

/* Counts memory towards the limit, or gives false if it would pass it. Both accept NULL. */
bool ulna_runtime_charge(ulna_runtime *runtime, size_t size);
void ulna_runtime_refund(ulna_runtime *runtime, size_t size);
/* Gives `status`. If a public call ran out of memory because of the limit, the message says so. */
ulna_status ulna_runtime_explain(ulna_runtime *runtime, ulna_status status, ulna_error *error);

/* Tensor memory, aligned to ULNA_ALIGNMENT and not zeroed. NULL only if there is none left. */
void *ulna_runtime_allocate(ulna_runtime *runtime, size_t size);
void ulna_runtime_free(ulna_runtime *runtime, void *memory, size_t size);

void ulna_log(const ulna_runtime *runtime, ulna_log_level level, const char *format, ...)
    ULNA_PRINTF(3);

/* NULL if there is none of that name. */
const ulna_custom_op *ulna_runtime_find_op(const ulna_runtime *runtime, const char *name);
const ulna_backend *ulna_runtime_find_registered(const ulna_runtime *runtime, const char *name,
                                                 size_t length);
/* The same, but it searches the plug-ins too. */
const ulna_backend *ulna_runtime_find_backend(const ulna_runtime *runtime, const char *name,
                                              size_t length);

bool ulna_backend_is_named(const ulna_backend *backend, const char *name, size_t length);
/* Copies a back end's table, which may be an older and shorter one, and checks it. */
ulna_status ulna_read_backend(ulna_backend *full, const ulna_backend *given, ulna_error *error);

#endif
