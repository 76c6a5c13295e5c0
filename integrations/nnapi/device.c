#include "nnapi/device.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ulna/inspect.h>

#include "nnapi/translation.h"

static struct {
    ulna_runtime *runtime;
    ANeuralNetworksDevice *devices;
    uint32_t count;
    bool has_cpu;
} library;

static void forward_log(void *user, ulna_log_level level, const char *message) {
    (void)user;
    if (level >= ULNA_LOG_WARNING)
        nn_log("%s", message);
}

static DeviceTypeCode type_of(const char *backend) {
    if (strcmp(backend, "cpu") == 0 || strcmp(backend, "reference") == 0)
        return ANEURALNETWORKS_DEVICE_CPU;
    return strcmp(backend, "opencl") == 0 ? ANEURALNETWORKS_DEVICE_GPU
                                          : ANEURALNETWORKS_DEVICE_OTHER;
}

static void start_library(void) {
    ulna_runtime_options options = {sizeof options, .log = forward_log};
    if (ulna_runtime_create(&options, &library.runtime, NULL) != ULNA_OK)
        return;
    size_t count = ulna_runtime_backend_count(library.runtime);
    library.devices = calloc(count, sizeof *library.devices);
    for (size_t i = 0; library.devices && i < count; i++) {
        char hardware[256];
        if (ulna_runtime_describe_backend(library.runtime, i, hardware, sizeof hardware, NULL) !=
            ULNA_OK)
            continue;
        ANeuralNetworksDevice *device = &library.devices[library.count++];
        device->backend = ulna_runtime_backend_name(library.runtime, i);
        device->type = type_of(device->backend);
        snprintf(device->name, sizeof device->name, "ulna-%s", device->backend);
        library.has_cpu |= strcmp(device->backend, "cpu") == 0;
    }
}

ulna_runtime *nn_runtime(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    return library.devices ? library.runtime : NULL;
}

size_t nn_thread_count(void) {
    const char *wish = getenv("ULNA_NNAPI_THREADS");
    return wish ? (size_t)ulna_max(strtol(wish, NULL, 10), 0) : 0;
}

static int check_devices(const ANeuralNetworksDevice *const *devices, uint32_t count) {
    if (count == 0)
        return nn_fail(BAD_DATA, "the list of devices is empty");
    for (uint32_t i = 0; i < count; i++) {
        NN_REQUIRE(devices[i]);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (devices[earlier] == devices[i])
                return nn_fail(BAD_DATA, "the device %s is listed twice", devices[i]->name);
    }
    return NN_OK;
}

/* What a device declines falls to the CPU, so that all devices support the same operations. */
int nn_backends_for(const ANeuralNetworksDevice *const *devices, uint32_t count, char **backends) {
    NN_TRY(check_devices(devices, count));
    size_t size;
    FILE *list = open_memstream(backends, &size);
    if (!list)
        return nn_out_of_memory();
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(devices[i]->backend, "reference") != 0)
            fprintf(list, "%s,", devices[i]->backend);
    fputs(library.has_cpu && ftell(list) > 0 ? "cpu,reference" : "reference", list);
    return fclose(list) == 0 ? NN_OK : nn_out_of_memory();
}

int ANeuralNetworksModel_getSupportedOperationsForDevices(
    const ANeuralNetworksModel *model, const ANeuralNetworksDevice *const *devices,
    uint32_t device_count, bool *is_supported) {
    NN_REQUIRE(model && devices && is_supported);
    NN_TRY(check_devices(devices, device_count));
    NN_TRY(nn_require_finished(model->stage, "model"));
    for (size_t i = 0; i < model->operation_count; i++) {
        ulna_error error;
        is_supported[i] = nn_try_operation(model, i, nn_runtime(), &error) == ULNA_OK;
        if (!is_supported[i])
            nn_log("%s", error.message);
    }
    return NN_OK;
}

int64_t ANeuralNetworks_getRuntimeFeatureLevel(void) {
    return NN_FEATURE_LEVEL;
}

/* These are Android's: 2 and 15 seconds. */
uint64_t ANeuralNetworks_getDefaultLoopTimeout(void) {
    return UINT64_C(2000000000);
}

uint64_t ANeuralNetworks_getMaximumLoopTimeout(void) {
    return UINT64_C(15000000000);
}

int ANeuralNetworks_getDeviceCount(uint32_t *count) {
    NN_REQUIRE(count);
    if (!nn_runtime())
        return nn_out_of_memory();
    *count = library.count;
    return NN_OK;
}

int ANeuralNetworks_getDevice(uint32_t index, ANeuralNetworksDevice **device) {
    NN_REQUIRE(device);
    uint32_t count;
    NN_TRY(ANeuralNetworks_getDeviceCount(&count));
    if (index >= count)
        return nn_fail(BAD_DATA, "there is no device %u among %u", index, count);
    *device = &library.devices[index];
    return NN_OK;
}

int ANeuralNetworksDevice_getName(const ANeuralNetworksDevice *device, const char **name) {
    NN_REQUIRE(device && name);
    *name = device->name;
    return NN_OK;
}

int ANeuralNetworksDevice_getType(const ANeuralNetworksDevice *device, int32_t *type) {
    NN_REQUIRE(device && type);
    *type = (int32_t)device->type;
    return NN_OK;
}

int ANeuralNetworksDevice_getVersion(const ANeuralNetworksDevice *device, const char **version) {
    NN_REQUIRE(device && version);
    *version = ulna_version();
    return NN_OK;
}

int ANeuralNetworksDevice_getFeatureLevel(const ANeuralNetworksDevice *device, int64_t *level) {
    NN_REQUIRE(device && level);
    *level = NN_FEATURE_LEVEL;
    return NN_OK;
}

int ANeuralNetworksDevice_getExtensionSupport(const ANeuralNetworksDevice *device,
                                              const char *extension, bool *is_supported) {
    NN_REQUIRE(device && extension && is_supported);
    *is_supported = false;
    return NN_OK;
}

/* A device lives in the caller's process, so it is always ready. */
int ANeuralNetworksDevice_wait(const ANeuralNetworksDevice *device) {
    NN_REQUIRE(device);
    return NN_OK;
}
