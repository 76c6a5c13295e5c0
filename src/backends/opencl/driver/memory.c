#include "backends/opencl/driver/memory.h"

#include <CL/cl_ext.h>
#include <inttypes.h>
#include <string.h>

ulna_status ocl_allocate(const ocl_device *device, size_t size, const void *contents,
                         cl_mem *memory, ulna_error *error) {
    if (size > device->buffer_limit)
        return ulna_fail(error, ULNA_ERROR_MEMORY,
                         "%zu bytes are needed at once, but %s allows %" PRIu64 " in one buffer",
                         size, device->name, (uint64_t)device->buffer_limit);
    cl_int code = CL_SUCCESS;
    *memory =
        clCreateBuffer(device->context, CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0),
                       size, (void *)contents, &code);
    return ocl_check(code, "make a buffer", error);
}

static ulna_status adopt(const ocl_device *device, const ulna_external *external, size_t end,
                         cl_mem *memory, ulna_error *error) {
    cl_mem buffer = external->pointer;
    cl_mem_object_type type = 0;
    cl_context context = NULL;
    cl_mem_flags flags = 0;
    size_t size = 0;
    clGetMemObjectInfo(buffer, CL_MEM_TYPE, sizeof type, &type, NULL);
    clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (type != CL_MEM_OBJECT_BUFFER)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the cl_mem is not a buffer");
    if (context != device->context)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "the cl_mem belongs to another context; give the model that one as the "
                         "handle 'opencl.context'");
    if (size < end)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the cl_mem has %zu bytes, but %zu are needed",
                         size, end);
    if (flags & CL_MEM_READ_ONLY && !external->is_read_only)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "the cl_mem is read-only, so it must be imported as that");
    *memory = buffer;
    return ocl_check(clRetainMemObject(buffer), "retain the cl_mem", error);
}

static ulna_status import_by_extension(const ocl_device *device, cl_mem_flags access,
                                       cl_import_properties_arm kind, const void *handle,
                                       size_t size, cl_mem *memory, ulna_error *error) {
    __typeof__(&clImportMemoryARM) import;
    void *address = clGetExtensionFunctionAddressForPlatform(device->platform, "clImportMemoryARM");
    if (!address)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "the driver lacks clImportMemoryARM");
    memcpy(&import, &address, sizeof import);
    cl_import_properties_arm properties[] = {CL_IMPORT_TYPE_ARM, kind, 0};
    cl_int code = CL_SUCCESS;
    *memory = import(device->context, access, properties, (void *)handle, size, &code);
    return ocl_check(code, "import the memory", error);
}

static ulna_status import_pointer(const ocl_device *device, cl_mem_flags access, void *pointer,
                                  size_t size, cl_mem *memory, ulna_error *error) {
    if (!device->shares_host_memory)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "%s does not share the host's memory",
                         device->name);
    if ((uintptr_t)pointer % OCL_VECTOR_BYTES != 0)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "the address is not a multiple of %d",
                         OCL_VECTOR_BYTES);
    /* Mali keeps a copy of what it is given in the standard way. */
    if (device->imports_host_memory)
        return import_by_extension(device, access, CL_IMPORT_TYPE_HOST_ARM, pointer, size, memory,
                                   error);
    cl_int code = CL_SUCCESS;
    *memory = clCreateBuffer(device->context, access | CL_MEM_USE_HOST_PTR, size, pointer, &code);
    return ocl_check(code, "import the memory", error);
}

ulna_status ocl_import(const ocl_device *device, const ulna_external *external, size_t size,
                       cl_mem *memory, ulna_error *error) {
    size_t end = (size_t)external->offset + size;
    cl_mem_flags access = external->is_read_only ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    if (external->kind == ULNA_EXTERNAL_HANDLE)
        return adopt(device, external, end, memory, error);
    if (external->kind == ULNA_EXTERNAL_POINTER)
        return import_pointer(device, access, external->pointer, end, memory, error);
    if (!device->imports_dma_buf)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "%s cannot import a dma-buf", device->name);
    return import_by_extension(device, access, CL_IMPORT_TYPE_DMA_BUF_ARM, &external->fd, end,
                               memory, error);
}

bool ocl_may_be_mirrored(cl_mem memory) {
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    return (flags & CL_MEM_USE_HOST_PTR) != 0;
}
