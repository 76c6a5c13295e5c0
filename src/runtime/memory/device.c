#include "runtime/memory/device.h"

static ulna_status name_backend(const ulna_device *device, ulna_status status, ulna_error *error) {
    if (status != ULNA_OK)
        ulna_error_set(error, status, "back end '%s': %s", device->backend, error->message);
    return status;
}

ulna_status ulna_device_init(ulna_device *device, const ulna_memory_domain *domain,
                             ulna_error *error) {
    ulna_memory_domain *full = &device->domain;
    ULNA_TRY(ULNA_READ_SIZED(ulna_memory_domain, full, domain, error));
    if (!full->allocate || !full->release || !full->open_stream || !full->close_stream ||
        !full->transfer || !full->wait || !full->start_timer != !full->stop_timer ||
        (full->shares_host_memory && !full->import))
        return ulna_fail(error, ULNA_ERROR_BACKEND, "its memory domain lacks a required function");
    if (full->alignment == 0 || (full->alignment & (full->alignment - 1)) != 0)
        return ulna_fail(error, ULNA_ERROR_BACKEND, "its alignment, %zu, is not a power of two",
                         full->alignment);
    ULNA_TRY(full->open_stream(device->instance, NULL, 0, &device->stream, error));
    atomic_init(&device->release_count, 0);
    ulna_guard_init(&device->guard);
    return ULNA_OK;
}

void ulna_device_destroy(ulna_device *device) {
    device->domain.close_stream(device->stream);
}

ulna_status ulna_device_allocate(ulna_device *device, size_t size, void **memory,
                                 ulna_error *error) {
    ulna_status status = device->domain.allocate(device->instance, size ? size : 1, memory, error);
    if (status != ULNA_OK)
        *memory = NULL;
    return name_backend(device, status, error);
}

ulna_status ulna_device_import(ulna_device *device, const ulna_external *external, size_t size,
                               void **memory, ulna_error *error) {
    ulna_status status =
        device->domain.import
            ? device->domain.import(device->instance, external, size, memory, error)
            : ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "it cannot import memory");
    if (status != ULNA_OK)
        *memory = NULL;
    return name_backend(device, status, error);
}

void ulna_device_release(ulna_device *device, void *memory) {
    if (!memory)
        return;
    atomic_fetch_add(&device->release_count, 1);
    device->domain.release(device->instance, memory);
}

ulna_status ulna_device_transfer(ulna_device *device, ulna_transfer transfer, ulna_error *error) {
    if (transfer.size == 0)
        return ULNA_OK;
    if (!ulna_guard_lock(&device->guard))
        return ulna_fail(error, ULNA_ERROR_BACKEND,
                         "back end '%s' was in use when this process was forked", device->backend);
    ulna_status status = device->domain.transfer(device->stream, &transfer, error);
    if (status == ULNA_OK)
        status = device->domain.wait(device->stream, error);
    ulna_guard_unlock(&device->guard);
    return name_backend(device, status, error);
}
