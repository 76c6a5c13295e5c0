/* Making buffers and views. */
#include "runtime/memory/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "runtime/model.h"

size_t ulna_buffer_element_size(const ulna_buffer *buffer) {
    size_t bytes = ulna_type_bits(buffer->info.type) / 8;
    return bytes ? bytes : 1;
}

static ulna_status find_owner(ulna_buffer *buffer, const ulna_buffer_desc *desc,
                              ulna_error *error) {
    ulna_runtime *runtime = desc->runtime || !desc->model ? desc->runtime : desc->model->runtime;
    if (runtime)
        buffer->runtime = ulna_runtime_retain(runtime);
    else
        ULNA_TRY(ulna_runtime_create_bare(NULL, &buffer->runtime, error));
    if (!desc->backend)
        return ULNA_OK;
    const ulna_backend_instance *instance =
        desc->model ? ulna_model_find_backend(desc->model, desc->backend) : NULL;
    if (!instance || instance->failure)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "a buffer of back end '%s' needs a model that uses that back end",
                         desc->backend);
    buffer->device = instance->device;
    buffer->model = buffer->device ? ulna_model_retain(desc->model) : NULL;
    return ULNA_OK;
}

static ulna_status lay_out(ulna_buffer *buffer, const ulna_buffer_desc *desc, ulna_error *error) {
    ulna_buffer_info *info = &buffer->info;
    bool is_raw = desc->type == ULNA_TYPE_UNKNOWN;
    if (is_raw ? desc->shape.rank != 0 : desc->bytes != 0 || ulna_type_bits(desc->type) == 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "a buffer has either a type and a shape, or a number of bytes");
    int64_t bytes = desc->bytes > SIZE_MAX / 2 ? INT64_MAX : (int64_t)desc->bytes;
    info->type = desc->type;
    info->shape = is_raw ? (ulna_shape){1, {bytes}} : desc->shape;
    ULNA_TRY(ulna_checked_size(buffer->runtime, is_raw ? ULNA_UINT8 : desc->type, &info->shape,
                               &info->bytes, error));
    for (int axis = 0; axis < info->shape.rank; axis++)
        info->strides[axis] = ulna_shape_span(&info->shape, axis + 1, info->shape.rank);
    info->is_dense = true;
    buffer->extent = info->bytes;
    return ULNA_OK;
}

static ulna_status allocate(ulna_buffer *buffer, ulna_error *error) {
    if (buffer->device)
        return ulna_device_allocate(buffer->device, buffer->extent, &buffer->place.memory, error);
    buffer->place.bytes = ulna_runtime_allocate(buffer->runtime, buffer->extent);
    buffer->owns_bytes = true;
    return buffer->place.bytes
               ? ULNA_OK
               : ulna_runtime_explain(buffer->runtime, ulna_out_of_memory(error), error);
}

static ulna_status import_to_domain(ulna_buffer *buffer, const ulna_external *external,
                                    ulna_error *error) {
    if (external->offset > SIZE_MAX / 2)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the offset is too large");
    ULNA_TRY(ulna_device_import(buffer->device, external, buffer->extent ? buffer->extent : 1,
                                &buffer->place.memory, error));
    buffer->place.offset = (size_t)external->offset;
    return ULNA_OK;
}

static ulna_status import(ulna_buffer *buffer, const ulna_external *external, ulna_error *error) {
    buffer->info.is_read_only = external->is_read_only;
    if (external->kind != ULNA_EXTERNAL_FD && !external->pointer)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the pointer is NULL");
    if (external->flags & ~(uint64_t)ULNA_EXTERNAL_IS_DMA_BUF)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "0x%" PRIx64 " holds an unknown flag",
                         external->flags);
    switch (external->kind) {
    case ULNA_EXTERNAL_POINTER:
        buffer->place.bytes = (uint8_t *)external->pointer + external->offset;
        break;
    case ULNA_EXTERNAL_FD:
        buffer->position = ulna_position_of(external);
        /* A domain that cannot import the descriptor may still import its mapping. */
        if (buffer->device && import_to_domain(buffer, external, error) == ULNA_OK)
            return ULNA_OK;
        ULNA_TRY(ulna_shared_file_map(&buffer->file, external, buffer->extent, &buffer->place.bytes,
                                      error));
        break;
    case ULNA_EXTERNAL_HANDLE:
        if (!buffer->device)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "a handle needs a back end with a memory domain");
        return import_to_domain(buffer, external, error);
    default:
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "%d is not a kind of external memory",
                         (int)external->kind);
    }
    buffer->is_dma_buf = buffer->file.is_dma_buf || external->flags & ULNA_EXTERNAL_IS_DMA_BUF;
    ulna_external pointer = {sizeof pointer, ULNA_EXTERNAL_POINTER, .pointer = buffer->place.bytes,
                             .is_read_only = external->is_read_only,
                             .flags = buffer->is_dma_buf ? ULNA_EXTERNAL_IS_DMA_BUF : 0};
    return buffer->device ? import_to_domain(buffer, &pointer, error) : ULNA_OK;
}

static ulna_status set_up(ulna_buffer *buffer, const ulna_buffer_desc *desc,
                          const ulna_external *external, ulna_error *error) {
    ULNA_TRY(find_owner(buffer, desc, error));
    ULNA_TRY(lay_out(buffer, desc, error));
    ULNA_TRY(external ? import(buffer, external, error) : allocate(buffer, error));
    buffer->info.handle = buffer->place.memory;
    buffer->info.offset = buffer->place.offset;
    return ULNA_OK;
}

static ulna_buffer *new_buffer(void) {
    ulna_buffer *buffer = calloc(1, sizeof *buffer);
    if (buffer) {
        atomic_init(&buffer->references, 1);
        atomic_init(&buffer->mapped_for, 0);
        buffer->root = buffer;
    }
    return buffer;
}

static ulna_status make(const ulna_buffer_desc *desc, const ulna_external *external,
                        ulna_buffer **buffer, ulna_error *error) {
    if (!desc || !buffer)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the description or the result is NULL");
    *buffer = NULL;
    ulna_buffer_desc full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_buffer_desc, &full, desc, error));
    ulna_buffer *made = new_buffer();
    ulna_error detail = {0};
    ulna_status status =
        made ? set_up(made, &full, external, &detail) : ulna_out_of_memory(&detail);
    if (status != ULNA_OK) {
        ulna_buffer_release(made);
        return ulna_fail(error, status, "%s", detail.message);
    }
    *buffer = made;
    return ULNA_OK;
}

ulna_status ulna_buffer_create(const ulna_buffer_desc *desc, ulna_buffer **buffer,
                               ulna_error *error) {
    return make(desc, NULL, buffer, error);
}

ulna_status ulna_buffer_import(const ulna_buffer_desc *desc, const ulna_external *memory,
                               ulna_buffer **buffer, ulna_error *error) {
    ulna_external full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_external, &full, memory, error));
    return make(desc, &full, buffer, error);
}

static ulna_status check_view(const ulna_buffer_info *parent, const int64_t *origin,
                              const ulna_shape *shape, ulna_error *error) {
    if (shape->rank != parent->shape.rank)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "a view of %s needs rank %d, not %d",
                         ulna_shape_text(&parent->shape).text, parent->shape.rank, shape->rank);
    if (ulna_type_bits(parent->type) % 8 != 0)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "%s has no views, since its elements share bytes",
                         ulna_type_name(parent->type));
    for (int axis = 0; axis < shape->rank; axis++)
        if (origin[axis] < 0 || shape->dims[axis] < 0 ||
            shape->dims[axis] > parent->shape.dims[axis] - origin[axis])
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "the view does not fit on axis %d: it takes %" PRId64 " from %" PRId64
                             " on, but the parent has %" PRId64,
                             axis, shape->dims[axis], origin[axis], parent->shape.dims[axis]);
    return ULNA_OK;
}

ulna_status ulna_buffer_view(ulna_buffer *parent, const int64_t *origin, const ulna_shape *shape,
                             ulna_buffer **view, ulna_error *error) {
    if (!parent || !origin || !shape || !view)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the parent, origin, shape or result is NULL");
    *view = NULL;
    ULNA_TRY(check_view(&parent->info, origin, shape, error));
    ulna_buffer *made = *view = new_buffer();
    if (!made)
        return ulna_out_of_memory(error);

    int64_t count = ulna_shape_count(shape), first = 0, span = count > 0;
    for (int axis = 0; axis < shape->rank && count > 0; axis++) {
        first += origin[axis] * parent->info.strides[axis];
        span += (shape->dims[axis] - 1) * parent->info.strides[axis];
    }
    size_t element_size = ulna_buffer_element_size(parent);
    made->place = ulna_place_plus(parent->place, (size_t)first * element_size);
    made->extent = (size_t)span * element_size;
    made->position = parent->position;
    made->position.offset += (size_t)first * element_size;
    made->info = parent->info;
    made->info.shape = *shape;
    made->info.bytes = (size_t)count * element_size;
    made->info.is_dense = span == count;
    made->info.offset = made->place.offset;
    made->root = ulna_buffer_retain(parent->root);
    made->runtime = parent->runtime;
    made->model = parent->model;
    made->device = parent->device;
    made->file = parent->file;
    made->is_dma_buf = parent->is_dma_buf;
    return ULNA_OK;
}

ulna_buffer *ulna_buffer_retain(ulna_buffer *buffer) {
    if (buffer)
        atomic_fetch_add(&buffer->references, 1);
    return buffer;
}

void ulna_buffer_release(ulna_buffer *buffer) {
    if (!buffer || atomic_fetch_sub(&buffer->references, 1) > 1)
        return;
    if (atomic_load(&buffer->mapped_for))
        ulna_buffer_unmap(buffer, NULL);
    if (buffer->root != buffer) {
        ulna_buffer_release(buffer->root);
    } else {
        ulna_device_release(buffer->device, buffer->place.memory);
        ulna_shared_file_unmap(&buffer->file);
        if (buffer->owns_bytes)
            ulna_runtime_free(buffer->runtime, buffer->place.bytes, buffer->extent);
        ulna_model_release(buffer->model);
        ulna_runtime_release(buffer->runtime);
    }
    free(buffer);
}

const ulna_buffer_info *ulna_buffer_describe(const ulna_buffer *buffer) {
    return &buffer->info;
}
