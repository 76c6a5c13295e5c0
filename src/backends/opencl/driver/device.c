#include "backends/opencl/driver/device.h"

#include <CL/cl_ext.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/opencl/driver/forks.h"
#include "base/numbers.h"
#include "base/os/threads.h"

enum {
    MAX_PLATFORMS = 16,
    MAX_DEVICES = 32,
    FIRST_GENERATION_WITH_MMA = 8, /* of NVIDIA's compute capabilities */
};

typedef struct device_list {
    ocl_device at[MAX_DEVICES];
    size_t count;
} device_list;

/* A field that the driver does not know stays zero. */
#define QUERY(id, key, field) clGetDeviceInfo(id, key, sizeof(field), &(field), NULL)

/* Gives text to free, or NULL if memory has run out. */
static char *query_text(cl_device_id id, cl_device_info key) {
    size_t size = 0;
    clGetDeviceInfo(id, key, 0, NULL, &size);
    char *text = calloc(size + 1, 1);
    if (text)
        clGetDeviceInfo(id, key, size, text, NULL);
    return text;
}

static void copy_text(cl_device_id id, cl_device_info key, char *target, size_t capacity) {
    char *text = query_text(id, key);
    snprintf(target, capacity, "%s", text ? text : "");
    free(text);
}

static void read_extensions(ocl_device *device) {
    char *list = query_text(device->id, CL_DEVICE_EXTENSIONS);
    if (!list)
        return;
    cl_uint generation = 0;
    device->is_nvidia = strstr(list, "cl_nv_device_attribute_query") != NULL;
    if (device->is_nvidia)
        QUERY(device->id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, generation);
    device->has_tensor_cores = generation >= FIRST_GENERATION_WITH_MMA;
    device->has_khronos_dot = strstr(list, "cl_khr_integer_dot_product") != NULL;
    device->has_arm_dot = strstr(list, "cl_arm_integer_dot_product_int8") != NULL;
    device->imports_host_memory = strstr(list, "cl_arm_import_memory_host") != NULL;
    device->imports_dma_buf = strstr(list, "cl_arm_import_memory_dma_buf") != NULL;
    free(list);
}

static ocl_device examine(cl_device_id id) {
    ocl_device device = {.id = id};
    cl_bool is_unified = CL_FALSE;
    cl_device_fp_config floats = 0;
    size_t group_limits[8] = {0};
    copy_text(id, CL_DEVICE_NAME, device.name, sizeof device.name);
    copy_text(id, CL_DEVICE_VERSION, device.version, sizeof device.version);
    copy_text(id, CL_DRIVER_VERSION, device.driver, sizeof device.driver);
    QUERY(id, CL_DEVICE_PLATFORM, device.platform);
    QUERY(id, CL_DEVICE_TYPE, device.type);
    QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, device.compute_units);
    QUERY(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, device.group_limit);
    QUERY(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, group_limits);
    QUERY(id, CL_DEVICE_LOCAL_MEM_SIZE, device.local_size);
    QUERY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device.buffer_limit);
    QUERY(id, CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, device.cache_line_size);
    QUERY(id, CL_DEVICE_HOST_UNIFIED_MEMORY, is_unified);
    QUERY(id, CL_DEVICE_SINGLE_FP_CONFIG, floats);
    if (group_limits[0] < device.group_limit)
        device.group_limit = group_limits[0];
    device.shares_host_memory = is_unified;
    device.divides_exactly = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    /* The standard allows it everywhere, but Oclgrind's compiler crashes. */
    device.builds_side_by_side = strstr(device.name, "Oclgrind") == NULL;
    read_extensions(&device);
    return device;
}

static void add_devices(device_list *list, const cl_device_id *ids, size_t count) {
    for (size_t i = 0; i < count && list->count < MAX_DEVICES; i++)
        list->at[list->count++] = examine(ids[i]);
}

static ulna_status search_platforms(device_list *list, ulna_error *error) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS ||
        platform_count == 0)
        return ulna_fail(error, ULNA_ERROR_BACKEND,
                         "no OpenCL driver is registered; install the GPU's, which puts a file in "
                         "/etc/OpenCL/vendors, or set OCL_ICD_VENDORS to its library");
    for (int64_t i = 0; i < ulna_min(platform_count, MAX_PLATFORMS); i++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) ==
            CL_SUCCESS)
            add_devices(list, ids, count);
    }
    if (list->count == 0)
        return ulna_fail(error, ULNA_ERROR_BACKEND,
                         "OpenCL's drivers find no device; check that this user may open the GPU's "
                         "file in /dev");
    return ULNA_OK;
}

/* Some drivers start up in their first call, and hide their devices from other threads meanwhile.
 */
static ulna_status list_all(device_list *list, ulna_error *error) {
    static ulna_mutex lock = ULNA_MUTEX_INITIALIZER;
    ulna_mutex_lock(&lock);
    ulna_status status = search_platforms(list, error);
    ulna_mutex_unlock(&lock);
    return status;
}

static ulna_status list_requested(device_list *list, ocl_device_request request,
                                  ulna_error *error) {
    ulna_watch_forks();
    ULNA_TRY(ocl_refuse_if_forked(error));
    if (!request.context && !request.id)
        return list_all(list, error);
    cl_device_id ids[MAX_DEVICES] = {request.id};
    size_t size = sizeof request.id;
    if (request.context &&
        clGetContextInfo(request.context, CL_CONTEXT_DEVICES, sizeof ids, ids, &size) != CL_SUCCESS)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the context is not valid");
    for (size_t i = 0; i < size / sizeof *ids; i++)
        if (!request.id || ids[i] == request.id)
            add_devices(list, &ids[i], 1);
    if (list->count == 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the device is not one of the context's");
    return ULNA_OK;
}

static const char *kind_of(const ocl_device *device) {
    return ocl_is_cpu_device(device)           ? "CPU"
           : device->type & CL_DEVICE_TYPE_GPU ? "GPU"
                                               : "accelerator";
}

/* A GPU with memory of its own is likely to be the quickest. */
static int rank_of(const ocl_device *device) {
    if (ocl_is_cpu_device(device))
        return 0;
    return device->type & CL_DEVICE_TYPE_GPU ? 2 + !device->shares_host_memory : 1;
}

static bool starts_with_ignoring_case(const char *text, const char *start) {
    for (; *start; start++, text++)
        if (tolower((unsigned char)*text) != tolower((unsigned char)*start))
            return false;
    return true;
}

static bool matches(const ocl_device *device, size_t index, const char *choice) {
    char *end = NULL;
    unsigned long number = strtoul(choice, &end, 10);
    if (end != choice && !*end && number < MAX_DEVICES)
        return number == index;
    if (strlen(choice) == strlen("cpu") &&
        (starts_with_ignoring_case(choice, "cpu") || starts_with_ignoring_case(choice, "gpu")))
        return starts_with_ignoring_case(kind_of(device), choice);
    for (const char *rest = device->name; *rest; rest++)
        if (starts_with_ignoring_case(rest, choice))
            return true;
    return !*choice;
}

static const ocl_device *choose(const device_list *list, const char *choice) {
    const ocl_device *best = NULL;
    for (size_t i = 0; i < list->count; i++)
        if ((!choice || matches(&list->at[i], i, choice)) &&
            (!best || rank_of(&list->at[i]) > rank_of(best)))
            best = &list->at[i];
    return best;
}

static void append_list(const device_list *list, ulna_error *text) {
    const ocl_device *usual = choose(list, NULL);
    for (size_t i = 0; i < list->count; i++) {
        const ocl_device *device = &list->at[i];
        ulna_error_append(text, "%s%zu: %s (%s, %u compute unit%s, driver %s%s)", i ? "; " : "", i,
                          device->name, kind_of(device), device->compute_units,
                          device->compute_units == 1 ? "" : "s", device->driver,
                          device == usual && list->count > 1 ? ", the default" : "");
    }
}

ulna_status ocl_describe_devices(char *text, size_t capacity, ulna_error *error) {
    device_list list = {0};
    ULNA_TRY(list_requested(&list, (ocl_device_request){0}, error));
    ulna_error line = {0};
    append_list(&list, &line);
    snprintf(text, capacity, "%s", line.message);
    return ULNA_OK;
}

ulna_status ocl_device_init(ocl_device *device, ocl_device_request request, ulna_error *error) {
    device_list list = {0};
    ULNA_TRY(list_requested(&list, request, error));
    const ocl_device *chosen = choose(&list, request.choice);
    if (!chosen) {
        ulna_error_set(error, ULNA_ERROR_BACKEND, "no device matches '%s'; there %s ",
                       request.choice, list.count == 1 ? "is" : "are");
        append_list(&list, error);
        return ULNA_ERROR_BACKEND;
    }
    *device = *chosen;
    cl_int code = CL_SUCCESS;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)device->platform, 0};
    if (request.context)
        code = clRetainContext(device->context = request.context);
    else
        device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    return ocl_check(code, "make a context", error);
}

void ocl_device_release(ocl_device *device) {
    if (device->context)
        clReleaseContext(device->context);
}
