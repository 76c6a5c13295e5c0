/* The support-library entry point, and the calls that only it offers. */
#include "nnapi/support_library.h"

#include <string.h>

#include "nnapi/device.h"

typedef void function(void);

typedef struct performance {
    float time;
    float power;
} performance;

typedef struct operand_performance {
    int32_t type;
    performance performance;
} operand_performance;

/* Caching: Ulna asks for no files. */

static int SL_ANeuralNetworksDevice_getNumberOfCacheFilesNeeded(const ANeuralNetworksDevice *device,
                                                                uint32_t *model_files,
                                                                uint32_t *data_files) {
    NN_REQUIRE(device && model_files && data_files);
    *model_files = *data_files = 0;
    return NN_OK;
}

static int SL_ANeuralNetworksCompilation_setCachingFromFds(
    ANeuralNetworksCompilation *compilation, const int *model_files, uint32_t model_file_count,
    const int *data_files, uint32_t data_file_count, const uint8_t *token) {
    NN_REQUIRE((model_files || model_file_count == 0) && (data_files || data_file_count == 0));
    return ANeuralNetworksCompilation_setCaching(compilation, "", token);
}

/* Performance. Android gives work to the device with the least figure, and its own kernels have 1.
 * These only rank the devices: they are not measured. */

static performance rank(const ANeuralNetworksDevice *device) {
    float figure = strcmp(device->backend, "reference") == 0 ? 2 : 0.5F;
    return (performance){figure, figure};
}

static int SL_ANeuralNetworksDevice_getPerformanceInfo(const ANeuralNetworksDevice *device,
                                                       int32_t kind, performance *info) {
    enum {
        KINDS = 4
    };
    NN_REQUIRE(device && info);
    if ((uint32_t)kind >= KINDS)
        return nn_fail(BAD_DATA, "there is no kind of performance %d", kind);
    *info = rank(device);
    return NN_OK;
}

static int
SL_ANeuralNetworksDevice_forEachOperandPerformanceInfo(const ANeuralNetworksDevice *device,
                                                       void *context,
                                                       void (*visit)(operand_performance, void *)) {
    NN_REQUIRE(device && visit);
    for (int32_t type = 0; type < ANEURALNETWORKS_MODEL; type++)
        visit((operand_performance){type, rank(device)}, context);
    return NN_OK;
}

/* Extensions: there are none. */

static int SL_ANeuralNetworksDevice_getVendorExtensionCount(const ANeuralNetworksDevice *device,
                                                            uint32_t *count) {
    NN_REQUIRE(device && count);
    *count = 0;
    return NN_OK;
}

static int SL_ANeuralNetworksDevice_getVendorExtensionName(const ANeuralNetworksDevice *device,
                                                           uint32_t index, const char **name) {
    NN_REQUIRE(device && name);
    return nn_fail(BAD_DATA, "there is no extension %u", index);
}

static int SL_ANeuralNetworksDevice_forEachVendorExtensionOperandTypeInformation(
    const ANeuralNetworksDevice *device, uint32_t index, void *context, function *visit) {
    (void)context;
    NN_REQUIRE(device && visit);
    return nn_fail(BAD_DATA, "there is no extension %u", index);
}

/* Diagnostics: Ulna sends no telemetry, so it never calls back. */

static void SL_ANeuralNetworksDiagnostic_registerCallbacks(function *compiled, function *executed,
                                                           void *context) {
    (void)compiled;
    (void)executed;
    (void)context;
}

/* Clients take an empty slot for a broken library. */
static uint64_t read_no_record(const void *record) {
    (void)record;
    return 0;
}

#define DECLARE(name) function *name;
#define POINT(name) (function *)name,
#define FILL(name) (function *)read_no_record,

static const struct {
    int64_t feature_level;
    NN_SUPPORT_LIBRARY_FUNCTIONS(DECLARE, DECLARE)
} table = {NN_FEATURE_LEVEL, NN_SUPPORT_LIBRARY_FUNCTIONS(POINT, FILL)};

ULNA_API const void *ANeuralNetworks_getSLDriverImpl(void);

const void *ANeuralNetworks_getSLDriverImpl(void) {
    return &table;
}
