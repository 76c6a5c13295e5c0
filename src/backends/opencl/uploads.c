#include "backends/opencl/uploads.h"

#include "backends/opencl/driver/memory.h"

/* Drivers allocate lazily, so only the write shows whether there is room. */
ulna_status ocl_upload(ocl_backend *backend, uint64_t key, void *bytes, size_t size, cl_mem *buffer,
                       ulna_error *error) {
    if (!ULNA_APPEND(&backend->arena, backend->weights, backend->weight_count,
                     (ocl_upload_entry){0}))
        return ulna_out_of_memory(error);
    ULNA_TRY(ocl_allocate(&backend->device, size, NULL, buffer, error));
    backend->weights[backend->weight_count - 1] = (ocl_upload_entry){*buffer, key};
    ulna_transfer transfer = {*buffer, 0, bytes, size, .to_domain = true};
    ULNA_TRY(ocl_stream_transfer(backend->uploads, &transfer, error));
    return ocl_stream_wait(backend->uploads, error);
}

cl_mem ocl_find_upload(const ocl_backend *backend, uint64_t key) {
    for (size_t i = 0; key != 0 && i < backend->weight_count; i++)
        if (backend->weights[i].key == key)
            return backend->weights[i].buffer;
    return NULL;
}

void ocl_release_weights(ocl_backend *backend, size_t kept) {
    for (size_t i = kept; i < backend->weight_count; i++) {
        if (backend->weights[i].buffer)
            clReleaseMemObject(backend->weights[i].buffer);
        backend->weights[i] = (ocl_upload_entry){0};
    }
}
