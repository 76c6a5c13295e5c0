/* The stable delegate, which reaches TFLite only through the functions of its opaque C API. They
 * are looked up when it is made, so that the library also loads in hosts that have none. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tflite/claim.h"
#include "tflite/invoke.h"
#include "tflite/settings_table.h"

/* Each function's result, name after "TfLiteOpaque", and parameters. */
#define OPAQUE_FUNCTIONS(X)                                                                        \
    X(void *, DelegateCreate, const tfl_opaque_builder *)                                          \
    X(void, DelegateDelete, void *)                                                                \
    X(void *, DelegateGetData, const void *)                                                       \
    X(tfl_status, ContextGetExecutionPlan, void *, tfl_ints **)                                    \
    X(tfl_status, ContextGetNodeAndRegistration, void *, int, void **, void **)                    \
    X(size_t, ContextGetNumTensors, const void *)                                                  \
    X(void *, ContextGetOpaqueTensor, const void *, int)                                           \
    X(tfl_status, ContextReplaceNodeSubsetsWithDelegateKernels, void *, void *, const tfl_ints *,  \
      void *)                                                                                      \
    X(void, ContextReportError, void *, const char *, ...)                                         \
    X(tfl_status, ContextResizeTensor, void *, void *, tfl_ints *)                                 \
    X(void *, NodeGetBuiltinData, const void *)                                                    \
    X(tfl_status, NodeGetCustomInitialData, const void *, const void **, int *)                    \
    X(void *, NodeGetUserData, const void *)                                                       \
    X(tfl_status, NodeInputs, const void *, const int **, int *)                                   \
    X(tfl_status, NodeOutputs, const void *, const int **, int *)                                  \
    X(size_t, TensorByteSize, const void *)                                                        \
    X(void *, TensorData, const void *)                                                            \
    X(int32_t, TensorDim, const void *, int32_t)                                                   \
    X(tfl_allocation, TensorGetAllocationType, const void *)                                       \
    X(tfl_quantization, TensorGetQuantization, const void *)                                       \
    X(int, TensorIsVariable, const void *)                                                         \
    X(const char *, TensorName, const void *)                                                      \
    X(int32_t, TensorNumDims, const void *)                                                        \
    X(int, TensorType, const void *)

/* After "TfLiteOperator" or, in older hosts, "TfLiteRegistrationExternal". Their Create() lacks
 * the last parameter, and ignores it. */
#define OPERATOR_FUNCTIONS(X)                                                                      \
    X(void *, Create, int32_t, const char *, int, void *)                                          \
    X(int32_t, GetBuiltInCode, const void *)                                                       \
    X(const char *, GetCustomName, const void *)                                                   \
    X(int, GetVersion, const void *)                                                               \
    X(void, SetInit, void *, void *(*)(void *, const char *, size_t))                              \
    X(void, SetFree, void *, void (*)(void *, void *))                                             \
    X(void, SetPrepare, void *, tfl_status (*)(void *, void *))                                    \
    X(void, SetInvoke, void *, tfl_status (*)(void *, void *))

#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
static struct {
    OPAQUE_FUNCTIONS(DECLARE)
    OPERATOR_FUNCTIONS(DECLARE)
    void (*TensorSetAllocationTypeToDynamic)(void *); /* only in newer hosts */
    const char *missing;
} api;

static bool look_up(void *function, const char *name) {
    void *symbol = dlsym(RTLD_DEFAULT, name);
    memcpy(function, (const void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

static void require(void *function, const char *name, const char *older_name) {
    if (!look_up(function, name) && !(older_name && look_up(function, older_name)) && !api.missing)
        api.missing = name;
}

#define REQUIRE_OPAQUE(result, name, ...) require((void *)&api.name, "TfLiteOpaque" #name, NULL);
#define REQUIRE_OPERATOR(result, name, ...)                                                        \
    require((void *)&api.name, "TfLiteOperator" #name, "TfLiteRegistrationExternal" #name);

static void find_api(void) {
    OPAQUE_FUNCTIONS(REQUIRE_OPAQUE)
    OPERATOR_FUNCTIONS(REQUIRE_OPERATOR)
    look_up((void *)&api.TensorSetAllocationTypeToDynamic,
            "TfLiteOpaqueTensorSetAllocationTypeToDynamic");
}

/* The host */

static size_t count_tensors(void *context) {
    return api.ContextGetNumTensors(context);
}

static tfl_tensor_view view_tensor(void *context, int index) {
    const void *tensor = api.ContextGetOpaqueTensor(context, index);
    tfl_tensor_view view = {
        .name = api.TensorName(tensor),
        .type = api.TensorType(tensor),
        .shape.rank = api.TensorNumDims(tensor),
        .quantization = api.TensorGetQuantization(tensor),
        .data = api.TensorData(tensor),
        .bytes = api.TensorByteSize(tensor),
        .allocation = api.TensorGetAllocationType(tensor),
        .is_variable = api.TensorIsVariable(tensor),
    };
    for (int32_t axis = 0; axis < view.shape.rank && axis < ULNA_MAX_RANK; axis++)
        view.shape.dims[axis] = api.TensorDim(tensor, axis);
    return view;
}

static bool view_node(void *context, int index, tfl_node_view *view) {
    void *node;
    void *kernel;
    int input_count;
    int output_count;
    if (api.ContextGetNodeAndRegistration(context, index, &node, &kernel) != TFL_OK)
        return false;
    *view = (tfl_node_view){index, api.GetBuiltInCode(kernel), api.GetCustomName(kernel),
                            .parameters = api.NodeGetBuiltinData(node),
                            .version = api.GetVersion(kernel)};
    if (api.NodeInputs(node, &view->inputs.items, &input_count) != TFL_OK ||
        api.NodeOutputs(node, &view->outputs.items, &output_count) != TFL_OK)
        return false;
    view->inputs.count = (size_t)input_count;
    view->outputs.count = (size_t)output_count;
    return api.NodeGetCustomInitialData(node, &view->custom_options, &view->custom_options_size) ==
           TFL_OK;
}

static tfl_status resize(void *context, int index, tfl_ints *dims) {
    return api.ContextResizeTensor(context, api.ContextGetOpaqueTensor(context, index), dims);
}

static void make_dynamic(void *context, int index) {
    api.TensorSetAllocationTypeToDynamic(api.ContextGetOpaqueTensor(context, index));
}

static void report(void *context, const char *message) {
    api.ContextReportError(context, "Ulna: %s", message);
}

static tfl_host host_of(void *context) {
    tfl_host host = {context,
                     count_tensors,
                     view_tensor,
                     view_node,
                     resize,
                     .report = report,
                     .release = TFL_RELEASE_2_5};
    if (api.TensorSetAllocationTypeToDynamic) {
        host.make_dynamic = make_dynamic;
        host.release = TFL_RELEASE_2_14;
    }
    return host;
}

/* The kernel */

static void *init(void *context, const char *buffer, size_t length) {
    (void)length;
    const tfl_opaque_params *params = (const void *)buffer;
    tfl_host host = host_of(context);
    return tfl_partition_create(&host, params->delegate_data, params->nodes_to_replace,
                                params->output_tensors);
}

static void release(void *context, void *partition) {
    (void)context;
    tfl_partition_release(partition);
}

static tfl_status prepare(void *context, void *node) {
    (void)context;
    return tfl_prepare(api.NodeGetUserData(node));
}

static tfl_status invoke(void *context, void *node) {
    (void)context;
    return tfl_invoke(api.NodeGetUserData(node));
}

/* The delegate */

static tfl_status apply(void *context, void *delegate, void *settings) {
    tfl_host host = host_of(context);
    tfl_ints *execution_plan;
    if (api.ContextGetExecutionPlan(context, &execution_plan) != TFL_OK)
        return TFL_ERROR;
    tfl_ints *claimed = tfl_claim(&host, settings, execution_plan);
    if (!claimed)
        return TFL_ERROR;
    void *kernel = api.Create(TFL_DELEGATE, "Ulna", 1, NULL); /* the host takes it over */
    api.SetInit(kernel, init);
    api.SetFree(kernel, release);
    api.SetPrepare(kernel, prepare);
    api.SetInvoke(kernel, invoke);
    tfl_status status =
        api.ContextReplaceNodeSubsetsWithDelegateKernels(context, kernel, claimed, delegate);
    free(claimed);
    return status;
}

static void *create(const void *table) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_api);
    ulna_error error;
    tfl_settings *settings;
    ulna_status status =
        api.missing ? ulna_fail(&error, ULNA_ERROR_UNSUPPORTED,
                                "this TFLite does not export %s; load the classic delegate instead",
                                api.missing)
                    : tfl_settings_read(table, &settings, &error);
    if (status == ULNA_OK)
        return api.DelegateCreate(
            &(tfl_opaque_builder){settings, apply, .flags = TFL_ALLOW_DYNAMIC_TENSORS});
    tfl_log(NULL, ULNA_LOG_WARNING, "%s", error.message);
    return NULL;
}

static void destroy(void *delegate) {
    if (!delegate)
        return;
    tfl_settings_release(api.DelegateGetData(delegate));
    api.DelegateDelete(delegate);
}

/* Failures are reported as messages, and have no numbers. */
static int last_error_number(void *delegate) {
    (void)delegate;
    return 0;
}

#define TEXT(number) #number
#define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

ULNA_API const tfl_stable_delegate TFL_TheStableDelegate = {
    .delegate_abi_version = "1.0.0",
    .delegate_name = "ulna_delegate",
    .delegate_version = VERSION(ULNA_VERSION_MAJOR, ULNA_VERSION_MINOR, ULNA_VERSION_PATCH),
    .delegate_plugin = &(const tfl_plugin){create, destroy, last_error_number},
};
