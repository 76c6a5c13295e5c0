#include "backends/opencl/driver/memory.h"

#include <CL/cl_ext.h>
#include <inttypes.h>
#include <string.h>

#include "backends/opencl/driver/forks.h"
#include "base/numbers.h"
#include "base/runtime.h"

enum {
    HOST_CACHE_LINE_SIZE = 64 /* on every Arm core that is paired with a Mali GPU */
};

ulna_status ocl_allocate(const ocl_device *device, size_t size, const void *contents,
                         cl_mem *memory, ulna_error *error) {
    ULNA_TRY(ocl_refuse_if_forked(error));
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

static cl_mem_flags access_to(const ulna_external *external) {
    return external->is_read_only ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
}

/* Imports by cl_arm_import_memory, and gives OpenCL's error code. */
static cl_int import_by_extension(const ocl_device *device, cl_mem_flags access,
                                  const cl_import_properties_arm *properties, const void *handle,
                                  size_t size, cl_mem *memory) {
    __typeof__(&clImportMemoryARM) import;
    void *address = clGetExtensionFunctionAddressForPlatform(device->platform, "clImportMemoryARM");
    if (!address)
        return CL_INVALID_OPERATION;
    memcpy(&import, &address, sizeof import);
    cl_int code = CL_SUCCESS;
    *memory = import(device->context, access, properties, (void *)handle, size, &code);
    return code;
}

static ulna_status import_dma_buf(const ocl_device *device, const ulna_external *external,
                                  size_t size, cl_mem *memory, ulna_error *error) {
    static const cl_import_properties_arm
        consistent[] = {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM,
                        CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM, CL_TRUE, 0},
        plain[] = {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, 0};
    if (!device->imports_dma_buf)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "%s cannot import a dma-buf", device->name);
    cl_mem_flags access = access_to(external);
    cl_int code = import_by_extension(device, access, consistent, &external->fd, size, memory);
    /* Drivers from before that property refuse it, and always keep the host's view consistent. */
    if (code == CL_INVALID_PROPERTY || code == CL_INVALID_VALUE)
        code = import_by_extension(device, access, plain, &external->fd, size, memory);
    return ocl_check(code, "import the dma-buf", error);
}

/* Without coherent caches, the driver cleans and invalidates whole lines, and with them would lose
 * what the host writes beside the buffer. Nothing tells which systems are coherent. */
static ulna_status import_host_memory(const ocl_device *device, const ulna_external *external,
                                      size_t size, cl_mem *memory, ulna_error *error) {
    static const cl_import_properties_arm host[] = {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_HOST_ARM, 0};
    size_t line = (size_t)ulna_max(device->cache_line_size, HOST_CACHE_LINE_SIZE);
    if (external->flags & ULNA_EXTERNAL_IS_DMA_BUF)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "%s imports a dma-buf only by its file descriptor, not by its mapping",
                         device->name);
    if ((uintptr_t)external->pointer % line != 0 || size % line != 0)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "the address or the size is not a multiple of %zu, a cache line", line);
    return ocl_check(
        import_by_extension(device, access_to(external), host, external->pointer, size, memory),
        "import the memory", error);
}

static ulna_status import_pointer(const ocl_device *device, const ulna_external *external,
                                  size_t size, cl_mem *memory, ulna_error *error) {
    if (!device->shares_host_memory)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "%s does not share the host's memory",
                         device->name);
    /* Mali keeps a copy of what it is given in the standard way. */
    if (device->imports_host_memory)
        return import_host_memory(device, external, size, memory, error);
    if ((uintptr_t)external->pointer % OCL_VECTOR_SIZE != 0)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "the address is not a multiple of %d",
                         OCL_VECTOR_SIZE);
    cl_int code = CL_SUCCESS;
    *memory = clCreateBuffer(device->context, access_to(external) | CL_MEM_USE_HOST_PTR, size,
                             external->pointer, &code);
    return ocl_check(code, "import the memory", error);
}

ulna_status ocl_import(const ocl_device *device, const ulna_external *external, size_t size,
                       cl_mem *memory, ulna_error *error) {
    ULNA_TRY(ocl_refuse_if_forked(error));
    ulna_external full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_external, &full, external, error));
    size_t end = (size_t)full.offset + size;
    if (full.kind == ULNA_EXTERNAL_HANDLE)
        return adopt(device, &full, end, memory, error);
    if (full.kind == ULNA_EXTERNAL_POINTER)
        return import_pointer(device, &full, end, memory, error);
    return import_dma_buf(device, &full, end, memory, error);
}

bool ocl_may_be_mirrored(cl_mem memory) {
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    return (flags & CL_MEM_USE_HOST_PTR) != 0;
}
