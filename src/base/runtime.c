#include "base/runtime.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/memory.h"
#include "base/threads/pool.h"

/* Each lies far above what a real model needs. SECURITY.md lists them. */
#define DEFAULT_TENSOR_BYTES (UINT64_C(16) << 30)
#define DEFAULT_MEMORY_BYTES (UINT64_C(256) << 30)
#define DEFAULT_NODES 4000000
#define DEFAULT_NESTING 32
#define DEFAULT_LOOP_ITERATIONS 100000000

static ulna_status read_limits(const ulna_limits *given, ulna_limits *limits, ulna_error *error) {
    ULNA_TRY(ULNA_READ_SIZED(ulna_limits, limits, given, error));
    if (!limits->tensor_bytes)
        limits->tensor_bytes = DEFAULT_TENSOR_BYTES;
    if (!limits->memory_bytes)
        limits->memory_bytes = DEFAULT_MEMORY_BYTES;
    if (!limits->nodes)
        limits->nodes = DEFAULT_NODES;
    if (!limits->nesting)
        limits->nesting = DEFAULT_NESTING;
    if (!limits->loop_iterations)
        limits->loop_iterations = DEFAULT_LOOP_ITERATIONS;
    return ULNA_OK;
}

ulna_status ulna_runtime_create_bare(const ulna_runtime_options *options, ulna_runtime **runtime,
                                     ulna_error *error) {
    ulna_runtime_options chosen;
    ulna_limits limits;
    ULNA_TRY(ULNA_READ_SIZED(ulna_runtime_options, &chosen, options, error));
    ULNA_TRY(read_limits(chosen.limits, &limits, error));
    const ulna_allocator *allocator = chosen.allocator ? chosen.allocator : &ulna_page_allocator;
    if (!allocator->allocate || !allocator->release)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "an allocator needs both of its functions");

    ulna_runtime *made = calloc(1, sizeof *made);
    if (!made)
        return ulna_out_of_memory(error);
    atomic_init(&made->references, 1);
    made->allocator = *allocator;
    made->limits = limits;
    made->log = chosen.log;
    made->log_user = chosen.log_user;
    ulna_status status = ULNA_OK;
    if (!ulna_plugins_init(&made->plugins, chosen.plugin_path))
        status = ulna_out_of_memory(error);
    else if (chosen.thread_pool)
        made->thread_pool = ulna_thread_pool_retain(chosen.thread_pool);
    else
        status = ulna_thread_pool_create(NULL, &made->thread_pool, error);
    if (status != ULNA_OK) {
        ulna_runtime_release(made);
        return status;
    }
    *runtime = made;
    return ULNA_OK;
}

ulna_runtime *ulna_runtime_retain(ulna_runtime *runtime) {
    atomic_fetch_add(&runtime->references, 1);
    return runtime;
}

void ulna_runtime_release(ulna_runtime *runtime) {
    if (!runtime || atomic_fetch_sub(&runtime->references, 1) > 1)
        return;
    ulna_thread_pool_release(runtime->thread_pool);
    ulna_plugins_release(&runtime->plugins);
    ulna_arena_release(&runtime->arena);
    free(runtime);
}

bool ulna_runtime_charge(ulna_runtime *runtime, size_t size) {
    if (!runtime)
        return true;
    const uint64_t limit = runtime->limits.memory_bytes;
    uint64_t held = atomic_load(&runtime->held_bytes);
    do {
        if (size > limit - held) {
            ulna_log(runtime, ULNA_LOG_WARNING,
                     "%zu more bytes would pass the limit of %" PRIu64 " bytes of memory", size,
                     limit);
            runtime->refused_bytes = size;
            return false;
        }
    } while (!atomic_compare_exchange_weak(&runtime->held_bytes, &held, held + size));
    return true;
}

void ulna_runtime_refund(ulna_runtime *runtime, size_t size) {
    if (runtime)
        runtime->held_bytes -= size;
}

ulna_status ulna_runtime_explain(ulna_runtime *runtime, ulna_status status, ulna_error *error) {
    size_t refused = status == ULNA_ERROR_MEMORY ? atomic_exchange(&runtime->refused_bytes, 0) : 0;
    if (refused > 0)
        ulna_error_append(error, ": %zu more bytes would pass the limit memory_bytes=%" PRIu64,
                          refused, runtime->limits.memory_bytes);
    return status;
}

void *ulna_runtime_allocate(ulna_runtime *runtime, size_t size) {
    if (!ulna_runtime_charge(runtime, size))
        return NULL;
    void *memory =
        runtime->allocator.allocate(runtime->allocator.user, size ? size : 1, ULNA_ALIGNMENT);
    if (!memory)
        ulna_runtime_refund(runtime, size);
    return memory;
}

void ulna_runtime_free(ulna_runtime *runtime, void *memory, size_t size) {
    if (!memory)
        return;
    runtime->allocator.release(runtime->allocator.user, memory, size ? size : 1);
    ulna_runtime_refund(runtime, size);
}

void ulna_log(const ulna_runtime *runtime, ulna_log_level level, const char *format, ...) {
    if (!runtime->log)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    runtime->log(runtime->log_user, level, message);
}
