/* Copying into and out of buffers, and mapping them. */
#include <string.h>

#include "runtime/memory/buffer.h"

typedef struct copy {
    ulna_buffer *buffer;
    ulna_access access; /* to the buffer: ULNA_READ or ULNA_WRITE */
    uint8_t *host;
    bool has_gaps; /* `host` is laid out like the buffer, not densely */
    ulna_error *error;
} copy;

static ulna_status copy_run(const copy *job, size_t offset, uint8_t *host, size_t size) {
    ulna_place place = ulna_place_plus(job->buffer->place, offset);
    bool writes = job->access == ULNA_WRITE;
    if (!place.bytes) {
        ulna_transfer transfer = {place.memory, place.offset, host, size, .to_domain = writes};
        return ulna_device_transfer(job->buffer->device, transfer, job->error);
    }
    memmove(writes ? place.bytes : host, writes ? host : place.bytes, size);
    return ULNA_OK;
}

static ulna_status copy_runs(const copy *job, size_t size) {
    const ulna_buffer_info *info = &job->buffer->info;
    if (info->is_dense)
        return size > 0 ? copy_run(job, 0, job->host, size) : ULNA_OK;
    int outer_rank = info->shape.rank;
    int64_t run_length = 1;
    while (outer_rank > 0 && info->strides[outer_rank - 1] == run_length)
        run_length *= info->shape.dims[--outer_rank];

    size_t element_size = ulna_buffer_element_size(job->buffer);
    size_t run_size = (size_t)run_length * element_size;
    for (size_t run = 0; run * run_size < size; run++) {
        size_t offset = 0, rest = run;
        for (int axis = outer_rank - 1; axis >= 0; axis--) {
            size_t length = (size_t)info->shape.dims[axis];
            offset += rest % length * (size_t)info->strides[axis] * element_size;
            rest /= length;
        }
        ULNA_TRY(
            copy_run(job, offset, job->host + (job->has_gaps ? offset : run * run_size), run_size));
    }
    return ULNA_OK;
}

static ulna_status copy_elements(copy job, size_t size) {
    ulna_error *error = job.error, detail;
    detail.message[0] = '\0';
    job.error = &detail;
    ULNA_TRY(ulna_shared_file_begin(&job.buffer->file, job.access, error));
    ulna_status status = copy_runs(&job, size);
    ulna_shared_file_end(&job.buffer->file, job.access);
    return status == ULNA_OK ? ULNA_OK : ulna_fail(error, status, "%s", detail.message);
}

static ulna_status check_access(const ulna_buffer *buffer, ulna_access access, ulna_error *error) {
    if (!buffer || access < ULNA_READ || access > ULNA_READ_WRITE)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the buffer is NULL, or the access unknown");
    if (access & ULNA_WRITE && buffer->info.is_read_only)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the buffer is read-only");
    return ULNA_OK;
}

static ulna_status copy_dense(ulna_buffer *buffer, ulna_access access, void *data, size_t size,
                              ulna_error *error) {
    ULNA_TRY(check_access(buffer, access, error));
    size = data ? size : 0;
    const ulna_buffer_info *info = &buffer->info;
    if (info->type == ULNA_TYPE_UNKNOWN ? size > info->bytes : size != info->bytes)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the buffer holds %zu bytes, not %zu",
                         info->bytes, size);
    return copy_elements((copy){buffer, access, data, .error = error}, size);
}

ulna_status ulna_buffer_write(ulna_buffer *buffer, const void *data, size_t size,
                              ulna_error *error) {
    return copy_dense(buffer, ULNA_WRITE, (void *)data, size, error);
}

ulna_status ulna_buffer_read(ulna_buffer *buffer, void *data, size_t size, ulna_error *error) {
    return copy_dense(buffer, ULNA_READ, data, size, error);
}

static ulna_status copy_staging(ulna_buffer *buffer, ulna_access access, ulna_error *error) {
    return copy_elements((copy){buffer, access, buffer->staging, true, error}, buffer->info.bytes);
}

static void forget_mapping(ulna_buffer *buffer) {
    ulna_runtime_free(buffer->runtime, buffer->staging, buffer->extent);
    buffer->staging = NULL;
    atomic_store(&buffer->mapped_for, 0);
}

/* The staging copy is filled even for a writer, who need not write every element. */
static ulna_status stage(ulna_buffer *buffer, ulna_error *error) {
    buffer->staging = ulna_runtime_allocate(buffer->runtime, buffer->extent);
    return buffer->staging ? copy_staging(buffer, ULNA_READ, error) : ulna_out_of_memory(error);
}

ulna_status ulna_buffer_map(ulna_buffer *buffer, ulna_access access, void **data,
                            ulna_error *error) {
    ULNA_TRY(check_access(buffer, access, error));
    if (!data)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the result is NULL");
    if (!atomic_compare_exchange_strong(&buffer->mapped_for, &(int){0}, (int)access))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the buffer is mapped already");
    ulna_status status = buffer->place.bytes ? ulna_shared_file_begin(&buffer->file, access, error)
                                             : stage(buffer, error);
    if (status == ULNA_OK)
        *data = buffer->place.bytes ? buffer->place.bytes : buffer->staging;
    else
        forget_mapping(buffer);
    return status;
}

ulna_status ulna_buffer_unmap(ulna_buffer *buffer, ulna_error *error) {
    ulna_access access = buffer ? (ulna_access)atomic_load(&buffer->mapped_for) : 0;
    if (!access)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the buffer is not mapped");
    ulna_status status = ULNA_OK;
    if (buffer->place.bytes)
        ulna_shared_file_end(&buffer->file, access);
    else if (access & ULNA_WRITE)
        status = copy_staging(buffer, ULNA_WRITE, error);
    forget_mapping(buffer);
    return status;
}
