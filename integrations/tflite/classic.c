/* The external delegate: what load_delegate() and --external_delegate_path load. */
#include <stdlib.h>

#include "tflite/claim.h"
#include "tflite/invoke.h"
#include "tflite/layouts.h"

ULNA_API tfl_delegate *tflite_plugin_create_delegate(const char *const *keys,
                                                     const char *const *values, size_t count,
                                                     void (*report_error)(const char *));
ULNA_API void tflite_plugin_destroy_delegate(tfl_delegate *delegate);

/* The host */

static tfl_tensor *tensor_at(void *context, int index) {
    return &((tfl_context *)context)->tensors[index];
}

static size_t count_tensors(void *context) {
    return ((tfl_context *)context)->tensors_size;
}

static tfl_tensor_view view_tensor(void *context, int index) {
    const tfl_tensor *tensor = tensor_at(context, index);
    tfl_list dims = tfl_list_of(tensor->dims);
    tfl_tensor_view view = {
        .name = tensor->name,
        .type = tensor->type,
        .shape.rank = (int32_t)dims.count,
        .quantization = tensor->quantization,
        .sparsity = tensor->sparsity,
        .data = tensor->data,
        .bytes = tensor->bytes,
        .allocation = tensor->allocation_type,
        .is_variable = tensor->is_variable,
    };
    for (size_t axis = 0; axis < dims.count && axis < ULNA_MAX_RANK; axis++)
        view.shape.dims[axis] = dims.items[axis];
    return view;
}

static bool view_node(void *context, int index, tfl_node_view *view) {
    tfl_context *classic = context;
    tfl_node *node;
    tfl_registration *registration;
    if (classic->GetNodeAndRegistration(classic, index, &node, &registration) != TFL_OK)
        return false;
    *view = (tfl_node_view){
        .index = index,
        .code = registration->builtin_code,
        .custom_name = registration->custom_name,
        .inputs = tfl_list_of(node->inputs),
        .outputs = tfl_list_of(node->outputs),
        .intermediates = tfl_list_of(node->intermediates),
        .parameters = node->builtin_data,
        .custom_options = node->custom_initial_data,
        .custom_options_size = node->custom_initial_data_size,
        .version = registration->version,
    };
    return true;
}

static tfl_status resize(void *context, int index, tfl_ints *dims) {
    return ((tfl_context *)context)->ResizeTensor(context, tensor_at(context, index), dims);
}

static void make_dynamic(void *context, int index) {
    tensor_at(context, index)->allocation_type = TFL_DYNAMIC;
    tensor_at(context, index)->data = NULL;
}

static void report(void *context, const char *message) {
    ((tfl_context *)context)->ReportError(context, "Ulna: %s", message);
}

/* TFLite takes 0 for 1. */
static size_t count_threads(void *context) {
    int count = ((tfl_context *)context)->recommended_num_threads;
    return count < 0 ? 0 : count == 0 ? 1 : (size_t)count;
}

static tfl_host host_of(tfl_context *context, tfl_layouts layouts) {
    return (tfl_host){context,   count_tensors, view_tensor,
                      view_node, resize,        make_dynamic,
                      report,    count_threads, tfl_release_of(layouts)};
}

/* The kernel */

static void *init(tfl_context *context, const char *buffer, size_t length) {
    (void)length;
    const tfl_delegate_params *params = (const void *)buffer;
    /* By now the host has this kernel's node besides those that it replaces. */
    tfl_host host = host_of(context, tfl_measure_layouts(context, true));
    return tfl_partition_create(&host, params->delegate->data_, params->nodes_to_replace,
                                params->output_tensors);
}

static void release(tfl_context *context, void *partition) {
    (void)context;
    tfl_partition_release(partition);
}

static tfl_status prepare(tfl_context *context, tfl_node *node) {
    (void)context;
    return tfl_prepare(node->user_data);
}

static tfl_status invoke(tfl_context *context, tfl_node *node) {
    (void)context;
    return tfl_invoke(node->user_data);
}

/* The delegate */

static tfl_status apply(tfl_context *context, tfl_delegate *delegate) {
    static const tfl_registration kernel = {
        init,        release, prepare, invoke, .builtin_code = TFL_DELEGATE, .custom_name = "Ulna",
        .version = 1};
    const tfl_settings *settings = delegate->data_;
    tfl_ints *execution_plan;
    if (context->GetExecutionPlan(context, &execution_plan) != TFL_OK)
        return TFL_ERROR;
    if (execution_plan->size == 0)
        return TFL_OK;
    tfl_layouts layouts =
        tfl_measure_layouts(context, execution_plan->size > 1 || execution_plan->data[0] > 0);
    if (!tfl_can_replace_nodes(layouts)) {
        tfl_log(settings, ULNA_LOG_WARNING,
                "left to TFLite: a graph that does not show how this 32-bit host takes a kernel");
        return settings->forbids_fallback ? TFL_ERROR : TFL_OK;
    }
    tfl_host host = host_of(context, layouts);
    tfl_ints *claimed = tfl_claim(&host, settings, execution_plan);
    if (!claimed)
        return TFL_ERROR;
    tfl_status status = tfl_replace_nodes(context, layouts, &kernel, claimed, delegate);
    free(claimed);
    return status;
}

tfl_delegate *tflite_plugin_create_delegate(const char *const *keys, const char *const *values,
                                            size_t count, void (*report_error)(const char *)) {
    ulna_error error;
    tfl_settings *settings;
    tfl_delegate *delegate = malloc(sizeof *delegate);
    ulna_option *options = calloc(count + 1, sizeof *options);
    for (size_t i = 0; options && keys && values && i < count; i++)
        options[i] = (ulna_option){keys[i], values[i]};
    ulna_status status = delegate && options
                             ? tfl_settings_create(options, count, &settings, &error)
                             : ulna_out_of_memory(&error);
    free(options);
    if (status == ULNA_OK) {
        *delegate = (tfl_delegate){settings, apply, .flags = TFL_ALLOW_DYNAMIC_TENSORS};
        return delegate;
    }
    if (report_error)
        report_error(error.message);
    else
        tfl_log(NULL, ULNA_LOG_WARNING, "%s", error.message);
    free(delegate);
    return NULL;
}

void tflite_plugin_destroy_delegate(tfl_delegate *delegate) {
    if (delegate)
        tfl_settings_release(delegate->data_);
    free(delegate);
}
