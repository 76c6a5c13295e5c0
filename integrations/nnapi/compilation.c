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
    nn_session_cache_init(&(*compilation)->sessions, model);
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
    (*compilation)->sessions.backends = backends;
    (*compilation)->has_one_device = device_count == 1;
    return NN_OK;
}

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation *compilation) {
    if (!compilation)
        return;
    nn_session_cache_destroy(&compilation->sessions);
    free(compilation);
}

/* Hints, which are checked and change nothing. */

static int take_hint(const ANeuralNetworksCompilation *compilation, bool is_sound,
                     const char *complaint) {
    NN_REQUIRE(compilation);
    NN_TRY(nn_require_unfinished(compilation->stage, "compilation"));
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
    return nn_require_unfinished(compilation->stage, "compilation");
}

/* Compiling */

int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation *compilation,
                                          uint64_t duration) {
    NN_TRY(take_hint(compilation, compilation && compilation->has_one_device,
                     "a timeout needs a compilation for one chosen device"));
    compilation->timeout_ns = duration;
    return NN_OK;
}

/* A model with dynamic inputs may be impossible to lower until an execution has given them. Its
 * operations are then only checked, one by one. */
static ulna_status compile_or_check(ANeuralNetworksCompilation *compilation, ulna_error *error) {
    const ANeuralNetworksModel *model = compilation->model;
    bool has_dynamic_dims = false;
    bool must_wait = false;
    for (size_t i = 0; i < model->inputs.count; i++) {
        const nn_operand *input = nn_operand_at(model, model->inputs, i);
        has_dynamic_dims |= !ulna_shape_is_known(&input->type.shape);
        must_wait |= input->is_option || input->type.shape.rank == ULNA_UNKNOWN;
    }
    if (!must_wait) {
        ulna_status status =
            nn_compile_general(&compilation->sessions, compilation->timeout_ns, error);
        if (status == ULNA_OK || status == ULNA_ERROR_DEADLINE || !has_dynamic_dims)
            return status;
    }
    for (size_t i = 0; i < model->operation_count; i++)
        ULNA_TRY(nn_try_operation(model, i, nn_runtime(), error));
    return ULNA_OK;
}

int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation *compilation) {
    NN_REQUIRE(compilation);
    NN_TRY(nn_require_unfinished(compilation->stage, "compilation"));
    ulna_error error;
    ulna_status status = compile_or_check(compilation, &error);
    compilation->stage = status == ULNA_OK ? NN_FINISHED : NN_FAILED;
    return nn_result_of(status, &error,
                        status == ULNA_ERROR_BACKEND ? ANEURALNETWORKS_OP_FAILED
                                                     : ANEURALNETWORKS_BAD_DATA);
}

/* Inputs and outputs */

int nn_find_port(const ANeuralNetworksCompilation *compilation, bool is_input, int64_t index,
                 const nn_operand **operand) {
    NN_TRY(nn_require_finished(compilation->stage, "compilation"));
    nn_list ports = is_input ? compilation->model->inputs : compilation->model->outputs;
    if ((uint64_t)index >= ports.count)
        return nn_fail(BAD_DATA, "there is no %s %lld among %zu", is_input ? "input" : "output",
                       (long long)index, ports.count);
    *operand = nn_operand_at(compilation->model, ports, (size_t)index);
    return NN_OK;
}

static int prefer(const ANeuralNetworksCompilation *compilation, bool is_input, uint32_t index,
                  uint32_t value, uint32_t *bytes) {
    NN_REQUIRE(compilation && bytes);
    const nn_operand *operand;
    NN_TRY(nn_find_port(compilation, is_input, index, &operand));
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
