#include "opencl/mock_driver.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum {
    MOST_IMPORTS = 32
};

mock_driver mock;
static cl_mem imports[MOST_IMPORTS];

static char gpu; /* its address is both the platform and the device */

static cl_int answer(const void *fact, size_t size, size_t capacity, void *value, size_t *written) {
    if (written)
        *written = size;
    if (value && capacity >= size)
        memcpy(value, fact, size);
    return CL_SUCCESS;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they vary among headers */

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    cl_int code = REAL(clGetPlatformIDs)(capacity, platforms, count);
    if (mock.has_gpu_last && *count < capacity)
        platforms[(*count)++] = (cl_platform_id)&gpu;
    return code;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count) {
    if (platform != (cl_platform_id)&gpu)
        return REAL(clGetDeviceIDs)(platform, type, capacity, devices, count);
    *devices = (cl_device_id)&gpu;
    *count = 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info key, size_t capacity, void *value,
                       size_t *written) {
    static const char name[] = "Mock GPU",
                      extensions[] = "cl_arm_import_memory_dma_buf cl_arm_import_memory_host";
    static const cl_device_type type = CL_DEVICE_TYPE_GPU;
    if (mock.has_arm_imports && key == CL_DEVICE_EXTENSIONS)
        return answer(extensions, sizeof extensions, capacity, value, written);
    if (mock.has_own_memory && key == CL_DEVICE_HOST_UNIFIED_MEMORY)
        return answer(&(cl_bool){CL_FALSE}, sizeof(cl_bool), capacity, value, written);
    if (device != (cl_device_id)&gpu)
        return REAL(clGetDeviceInfo)(device, key, capacity, value, written);
    if (key == CL_DEVICE_NAME)
        return answer(name, sizeof name, capacity, value, written);
    return key == CL_DEVICE_TYPE ? answer(&type, sizeof type, capacity, value, written)
                                 : CL_INVALID_VALUE;
}

static bool is_imported(cl_mem memory) {
    for (int i = 0; i < mock.import_count; i++)
        if (imports[i] == memory)
            return true;
    return false;
}

static cl_mem import(cl_context context, cl_mem_flags flags,
                     const cl_import_properties_arm *properties, void *memory, size_t size,
                     cl_int *code) {
    bool asks_consistency = properties[2] == CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM;
    *code = CL_INVALID_PROPERTY;
    if (properties[0] != CL_IMPORT_TYPE_ARM || mock.import_count == MOST_IMPORTS ||
        (asks_consistency && mock.lacks_consistency_property))
        return NULL;
    mock.consistent_import_count += asks_consistency && properties[3] == CL_TRUE;
    if (properties[1] == CL_IMPORT_TYPE_DMA_BUF_ARM)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *(int *)memory, 0);
    else
        mock.host_import_count++;
    cl_mem buffer = clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, size, memory, code);
    clRetainMemObject(buffer); /* so that no later buffer has its address */
    return imports[mock.import_count++] = buffer;
}

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info key, size_t capacity, void *value,
                          size_t *written) {
    cl_int code = REAL(clGetMemObjectInfo)(memory, key, capacity, value, written);
    if (key == CL_MEM_FLAGS && is_imported(memory))
        *(cl_mem_flags *)value &= ~(cl_mem_flags)CL_MEM_USE_HOST_PTR;
    return code;
}

#define WAIT_LIST cl_uint count, const cl_event *events, cl_event *event

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                           size_t size, void *bytes, WAIT_LIST) {
    if (is_imported(memory))
        return CL_INVALID_OPERATION;
    return REAL(clEnqueueReadBuffer)(queue, memory, blocks, offset, size, bytes, count, events,
                                     event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                            size_t size, const void *bytes, WAIT_LIST) {
    if (is_imported(memory))
        return CL_INVALID_OPERATION;
    return REAL(clEnqueueWriteBuffer)(queue, memory, blocks, offset, size, bytes, count, events,
                                      event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t from,
                           size_t to, size_t size, WAIT_LIST) {
    if (is_imported(source) || is_imported(target))
        return CL_INVALID_OPERATION;
    return REAL(clEnqueueCopyBuffer)(queue, source, target, from, to, size, count, events, event);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info key, size_t capacity, void *value,
                                size_t *written) {
    if (mock.group_limit && key == CL_KERNEL_WORK_GROUP_SIZE)
        return answer(&mock.group_limit, sizeof mock.group_limit, capacity, value, written);
    return REAL(clGetKernelWorkGroupInfo)(kernel, device, key, capacity, value, written);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *origin, const size_t *global, const size_t *local,
                              WAIT_LIST) {
    if (mock.group_limit && local && local[0] > mock.group_limit)
        return CL_INVALID_WORK_GROUP_SIZE;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, origin, global, local, count, events,
                                        event);
}

int fstatfs64(int file, struct statfs64 *facts) {
    int result = REAL(fstatfs64)(file, facts);
    if (mock.has_dma_bufs)
        facts->f_type = DMA_BUF_MAGIC;
    return result;
}

int ioctl(int file, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return request == DMA_BUF_IOCTL_SYNC ? 0 : REAL(ioctl)(file, request, argument);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    if (mock.has_arm_imports && strcmp(name, "clImportMemoryARM") == 0)
        return (void *)import;
    return REAL(clGetExtensionFunctionAddressForPlatform)(platform, name);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *bytes,
                      cl_int *code) {
    if (!mock.is_out_of_memory)
        return REAL(clCreateBuffer)(context, flags, size, bytes, code);
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *user) {
    if (mock.fails_to_build)
        return CL_BUILD_PROGRAM_FAILURE;
    return REAL(clBuildProgram)(program, count, devices, options, notify, user);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    mock.argument_count++;
    return REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clFinish(cl_command_queue queue) {
    mock.wait_count++;
    return REAL(clFinish)(queue);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
