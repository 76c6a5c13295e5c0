#include "opencl/mock_driver.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

mock_driver mock;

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
    static const char name[] = "Mock GPU", extensions[] = "cl_arm_import_memory_dma_buf";
    static const cl_device_type type = CL_DEVICE_TYPE_GPU;
    if (mock.imports_dma_buf && key == CL_DEVICE_EXTENSIONS)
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

static cl_mem import(cl_context context, cl_mem_flags flags,
                     const cl_import_properties_arm *properties, void *file, size_t size,
                     cl_int *code) {
    *code = CL_INVALID_VALUE;
    if (properties[0] != CL_IMPORT_TYPE_ARM || properties[1] != CL_IMPORT_TYPE_DMA_BUF_ARM)
        return NULL;
    mock.import_count++;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *(int *)file, 0);
    return clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, size, bytes, code);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    if (mock.imports_dma_buf && strcmp(name, "clImportMemoryARM") == 0)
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
