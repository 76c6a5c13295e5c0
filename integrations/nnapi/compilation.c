#include "nnapi/compilation.h"

#include <stdlib.h>

#include "nnapi/device.h"

int ANeuralNetworksCompilation_create(ANeuralNetworksModel *model,
                                      ANeuralNetworksCompilation **compilation) {
    NN_REQUIRE(model && compilation);
    *compilation = NULL;
    NN_TRY(nn_require_finished(model->stage, "model"));
    if (!nn_runtime() || !(*compilation = calloc(1, sizeof **compilation)))
        return nn_out_of_memory();
    (*compilation)->model = model;
    pthread_mutex_init(&(*compilation)->lock, NULL);
    return NN_OK;
}

int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel *model,
                                                const ANeuralNetworksDevice *const *devices,
                                                uint32_t device_count,
                                                ANeuralNetworksCompilation **compilation) {
    NN_REQUIRE(model && devices && compilation);
    char *backends;
    NN_TRY(nn_backends_for(devices, device_count, &backends));
    int result = ANeuralNetworksCompilation_create(model, compilation);
    if (result != NN_OK) {
        free(backends);
        return result;
    }
    (*compilation)->backends = backends;
    (*compilation)->has_one_device = device_count == 1;
    return NN_OK;
}

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation *compilation) {
    if (!compilation)
        return;
    nn_release_runners(compilation->idle);
    ulna_model_release(compilation->general);
    pthread_mutex_destroy(&compilation->lock);
    free(compilation->backends);
    free(compilation);
}

/* Hints, which are checked and change nothing. */

static int take_hint(const ANeuralNetworksCompilation *compilation, bool is_sound,
                     const char *complaint) {
    NN_REQUIRE(compilation);
    NN_TRY(nn_require_open(compilation->stage, "compilation"));
    return is_sound ? NN_OK : nn_fail(BAD_DATA, "%s", complaint);
}

int ANeuralNetworksCompilation_setPreference(ANeuralNetworksCompilation *compilation,
                                             int32_t preference) {
    return take_hint(compilation, (uint32_t)preference <= ANEURALNETWORKS_PREFER_SUSTAINED_SPEED,
                     "there is no such preference");
}

int ANeuralNetworksCompilation_setPriority(ANeuralNetworksCompilation *compilation, int priority) {
    return take_hint(compilation,
                     priority == ANEURALNETWORKS_PRIORITY_LOW ||
                         priority == ANEURALNETWORKS_PRIORITY_MEDIUM ||
                         priority == ANEURALNETWORKS_PRIORITY_HIGH,
                     "there is no such priority");
}

int ANeuralNetworksCompilation_setCaching(ANeuralNetworksCompilation *compilation,
                                          const char *folder, const uint8_t *token) {
    NN_REQUIRE(compilation && folder && token);
    return nn_require_open(compilation->stage, "compilation");
}

/* Compiling */

int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation *compilation,
                                          uint64_t duration) {
    NN_TRY(take_hint(compilation, compilation && compilation->has_one_device,
                     "a timeout needs a compilation for one chosen device"));
    compilation->timeout_ns = duration;
    return NN_OK;
}

ulna_status nn_compile(const ANeuralNetworksCompilation *compilation, const nn_argument *inputs,
                       ulna_model **model, ulna_error *error) {
    ulna_graph *graph;
    ULNA_TRY(nn_translate(compilation->model, inputs, nn_runtime(), &graph, error));
    ulna_model_options options = {sizeof options, .backends = compilation->backends,
                                  .threads = nn_thread_count(),
                                  .fast_math = compilation->model->is_relaxed};
    /* An execution that has to compile is not bound by it. */
    options.timeout_ns = compilation->stage == NN_FINISHED ? 0 : compilation->timeout_ns;
    ulna_status status = ulna_graph_compile(graph, &options, model, error);
    ulna_graph_release(graph);
    return status;
}

/* A model whose inputs are open may only be possible to lower once an execution has settled them.
 */
static ulna_status compile_general(ANeuralNetworksCompilation *compilation, ulna_error *error) {
    const ANeuralNetworksModel *model = compilation->model;
    bool has_open_dims = false;
    bool must_wait = false;
    for (size_t i = 0; i < model->inputs.count; i++) {
        const nn_operand *input = nn_operand_at(model, model->inputs, i);
        has_open_dims |= !ulna_shape_is_known(&input->type.shape);
        must_wait |= input->is_option || input->type.shape.rank == ULNA_UNKNOWN;
    }
    if (!must_wait) {
        ulna_status status = nn_compile(compilation, NULL, &compilation->general, error);
        if (status == ULNA_OK || status == ULNA_ERROR_DEADLINE || !has_open_dims)
            return status;
    }
    for (size_t i = 0; i < model->operation_count; i++)
        ULNA_TRY(nn_try_operation(model, i, nn_runtime(), error));
    return ULNA_OK;
}

int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation *compilation) {
    NN_REQUIRE(compilation);
    NN_TRY(nn_require_open(compilation->stage, "compilation"));
    ulna_error error;
    ulna_status status = compile_general(compilation, &error);
    compilation->stage = status == ULNA_OK ? NN_FINISHED : NN_FAILED;
    return nn_result_of(status, &error,
                        status == ULNA_ERROR_BACKEND ? ANEURALNETWORKS_OP_FAILED
                                                     : ANEURALNETWORKS_BAD_DATA);
}

/* Inputs and outputs */

int nn_find_end(const ANeuralNetworksCompilation *compilation, bool is_input, int64_t index,
                const nn_operand **operand) {
    NN_TRY(nn_require_finished(compilation->stage, "compilation"));
    nn_list ends = is_input ? compilation->model->inputs : compilation->model->outputs;
    if ((uint64_t)index >= ends.count)
        return nn_fail(BAD_DATA, "there is no %s %lld among %zu", is_input ? "input" : "output",
                       (long long)index, ends.count);
    *operand = nn_operand_at(compilation->model, ends, (size_t)index);
    return NN_OK;
}

static int prefer(const ANeuralNetworksCompilation *compilation, bool is_input, uint32_t index,
                  uint32_t value, uint32_t *bytes) {
    NN_REQUIRE(compilation && bytes);
    const nn_operand *operand;
    NN_TRY(nn_find_end(compilation, is_input, index, &operand));
    *bytes = value;
    return NN_OK;
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *bytes) {
    return prefer(compilation, true, index, ULNA_ALIGNMENT, bytes);
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *bytes) {
    return prefer(compilation, false, index, ULNA_ALIGNMENT, bytes);
}

/* No kernel touches a byte outside its tensors. */
int ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *bytes) {
    return prefer(compilation, true, index, 1, bytes);
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *bytes) {
    return prefer(compilation, false, index, 1, bytes);
}
