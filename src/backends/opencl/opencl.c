/* The plug-in's entry point, its options, and its memory domain. */
#include <stdlib.h>
#include <string.h>

#include "backends/opencl/compile.h"
#include "backends/opencl/driver/forks.h"
#include "backends/opencl/driver/memory.h"
#include "backends/opencl/uploads.h"
#include "base/runtime.h"

enum {
    NVIDIA_CACHE_LINE_SIZE = 128,
    OTHER_CACHE_LINE_SIZE = 64,
};

/* The options and handles that are needed only to start. */
typedef struct requests {
    ocl_device_request device;
    const char *cache_folder;
    ulna_opencl_tuner *tuner;
} requests;

static ulna_status read_switch(const ulna_option *option, ocl_switch *value, ulna_error *error) {
    static const char *const names[] = {[OCL_AUTO] = "auto", [OCL_OFF] = "0", [OCL_ON] = "1"};
    for (*value = OCL_AUTO; *value <= OCL_ON; ++*value)
        if (strcmp(option->value, names[*value]) == 0)
            return ULNA_OK;
    return ulna_fail(error, ULNA_ERROR_ARGUMENT, "option '%s' must be 0, 1 or auto, not '%s'",
                     option->key, option->value);
}

static ulna_status read_option(ocl_backend *backend, requests *request, const ulna_option *option,
                               ulna_error *error) {
    if (strcmp(option->key, "specialise") == 0)
        return read_switch(option, &backend->specialize, error);
    if (strcmp(option->key, "winograd") == 0)
        return read_switch(option, &backend->winograd, error);
    if (strcmp(option->key, "tensor_cores") == 0)
        return read_switch(option, &backend->tensor_cores, error);
    if (strcmp(option->key, "tile") == 0)
        return ocl_parse_tile(option->value, &backend->tuning.forced, error);
    if (strcmp(option->key, "device") == 0)
        request->device.choice = option->value;
    else if (strcmp(option->key, "cache") == 0)
        request->cache_folder = option->value;
    else
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "unknown option '%s'; there are device, cache, fast_math, specialise, "
                         "winograd, tensor_cores and tile",
                         option->key);
    return ULNA_OK;
}

static ulna_status read_handle(requests *request, const ulna_handle *handle, ulna_error *error) {
    if (strcmp(handle->key, "context") == 0)
        request->device.context = handle->object;
    else if (strcmp(handle->key, "device") == 0)
        request->device.id = handle->object;
    else if (strcmp(handle->key, "tuner") == 0)
        request->tuner = handle->object;
    else
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "unknown handle '%s'; a model has context, device and tuner", handle->key);
    if (request->tuner && request->tuner->size < sizeof *request->tuner)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the tuner's size is not set");
    return ULNA_OK;
}

static ulna_status allocate(void *instance, size_t size, void **memory, ulna_error *error) {
    const ocl_backend *backend = instance;
    cl_mem buffer = NULL;
    /* Kernels load a tensor's first element in place of padding, even if the tensor is empty. */
    ulna_status status =
        ocl_allocate(&backend->device, size + OCL_VECTOR_SIZE, NULL, &buffer, error);
    *memory = buffer;
    return status;
}

static ulna_status import(void *instance, const ulna_external *external, size_t size, void **memory,
                          ulna_error *error) {
    const ocl_backend *backend = instance;
    cl_mem buffer = NULL;
    ulna_status status = ocl_import(&backend->device, external, size, &buffer, error);
    *memory = buffer;
    return status;
}

static void release(void *instance, void *memory) {
    (void)instance;
    if (!ulna_is_forked())
        clReleaseMemObject(memory);
}

static ulna_status open_stream(void *instance, const ulna_handle *handles, size_t handle_count,
                               void **stream, ulna_error *error) {
    const ocl_backend *backend = instance;
    cl_command_queue queue = NULL;
    for (size_t i = 0; i < handle_count; i++) {
        if (strcmp(handles[i].key, "queue") != 0)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "unknown handle '%s'; a session has only queue", handles[i].key);
        queue = handles[i].object;
    }
    ocl_stream *created = NULL;
    ulna_status status = ocl_stream_create(&backend->device, queue, &created, error);
    *stream = created;
    return status;
}

static const ulna_memory_domain *domain(void *instance) {
    ocl_backend *backend = instance;
    backend->domain = (ulna_memory_domain){
        .size = sizeof backend->domain,
        .alignment = backend->device.is_nvidia ? NVIDIA_CACHE_LINE_SIZE : OTHER_CACHE_LINE_SIZE,
        .shares_host_memory = backend->device.shares_host_memory,
        .allocate = allocate,
        .import = import,
        .release = release,
        .open_stream = open_stream,
        .close_stream = ocl_stream_destroy,
        .transfer = ocl_stream_transfer,
        .wait = ocl_stream_wait,
        .start_timer = ocl_stream_start_timer,
        .stop_timer = ocl_stream_stop_timer,
    };
    return &backend->domain;
}

static void stop(ocl_backend *backend) {
    ocl_tuning_release(&backend->tuning);
    ocl_release_weights(backend, 0);
    if (backend->uploads)
        ocl_stream_destroy(backend->uploads);
    ocl_programs_release(&backend->programs);
    ocl_cache_release(&backend->cache);
    ocl_device_release(&backend->device);
    ulna_arena_release(&backend->arena);
}

static void destroy(void *instance) {
    if (!ulna_is_forked())
        stop(instance);
    free(instance);
}

static ulna_status start(ocl_backend *backend, const ulna_backend_config *config,
                         ulna_error *error) {
    requests request = {0};
    for (size_t i = 0; i < config->option_count; i++)
        ULNA_TRY(read_option(backend, &request, &config->options[i], error));
    for (size_t i = 0; i < config->handle_count; i++)
        ULNA_TRY(read_handle(&request, &config->handles[i], error));
    ULNA_TRY(ocl_device_init(&backend->device, request.device, error));
    ULNA_TRY(ocl_cache_init(&backend->cache, &backend->device, request.cache_folder, error));
    ULNA_TRY(ocl_stream_create(&backend->device, NULL, &backend->uploads, error));
    ocl_tuning_load(&backend->tuning, request.tuner);
    return ULNA_OK;
}

static ulna_status create(const ulna_backend_config *config, void **instance, ulna_error *error) {
    ocl_backend *backend = calloc(1, sizeof *backend);
    if (!backend)
        return ulna_out_of_memory(error);
    backend->host = config->host;
    backend->fast_math = config->fast_math;
    ocl_programs_init(&backend->programs, &backend->device, &backend->cache);
    ocl_tuning_init(&backend->tuning, &backend->device, &backend->cache);
    ulna_status status = start(backend, config, error);
    if (status == ULNA_OK)
        *instance = backend;
    else
        destroy(backend);
    return status;
}

const ulna_backend *ulna_plugin_entry(uint32_t *version) {
    static const ulna_backend backend = {
        .size = sizeof backend,
        .name = "opencl",
        .describe = ocl_describe_devices,
        .create = create,
        .destroy = destroy,
        .supports = ocl_supports,
        .compile = ocl_compile,
        .domain = domain,
        .flags = ULNA_BACKEND_LETS_CONSTANTS_MOVE | ULNA_BACKEND_KNOWS_ATTENTION_MASKS |
                 ULNA_BACKEND_RUNS_DECODERS,
    };
    *version = ULNA_PLUGIN_VERSION;
    return &backend;
}
