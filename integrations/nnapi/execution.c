/* Setting an execution up, and asking about its results. */
#include "nnapi/execution.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "nnapi/memory.h"

int ANeuralNetworksExecution_create(ANeuralNetworksCompilation *compilation,
                                    ANeuralNetworksExecution **execution) {
    NN_REQUIRE(compilation && execution);
    *execution = NULL;
    NN_TRY(nn_require_finished(compilation->stage, "compilation"));
    const ANeuralNetworksModel *model = compilation->model;
    size_t count = model->inputs.count + model->outputs.count;
    ANeuralNetworksExecution *made = calloc(1, sizeof *made + count * sizeof *made->inputs);
    if (!made)
        return nn_out_of_memory();
    made->compilation = compilation;
    made->references = 1;
    made->outputs = made->inputs + model->inputs.count;
    *execution = made;
    return NN_OK;
}

void ANeuralNetworksExecution_free(ANeuralNetworksExecution *execution) {
    if (execution && atomic_fetch_sub(&execution->references, 1) == 1)
        free(execution);
}

/* Settings */

static int require_preparing(const ANeuralNetworksExecution *execution) {
    NN_REQUIRE(execution);
    return execution->phase == NN_PREPARING
               ? NN_OK
               : nn_fail(BAD_STATE, "the execution has started, so it cannot change");
}

static int require_one_device(const ANeuralNetworksExecution *execution) {
    NN_REQUIRE(execution);
    if (!execution->compilation->has_one_device)
        return nn_fail(BAD_DATA, "timing needs a compilation for one chosen device");
    return require_preparing(execution);
}

int ANeuralNetworksExecution_enableInputAndOutputPadding(ANeuralNetworksExecution *execution,
                                                         bool enable) {
    NN_TRY(require_preparing(execution));
    const ANeuralNetworksModel *model = execution->compilation->model;
    for (size_t i = 0; i < model->inputs.count + model->outputs.count; i++)
        if (execution->inputs[i].is_set)
            return nn_fail(BAD_STATE, "padding must be chosen before inputs and outputs are set");
    execution->allows_padding = enable;
    return NN_OK;
}

int ANeuralNetworksExecution_setReusable(ANeuralNetworksExecution *execution, bool reusable) {
    NN_TRY(require_preparing(execution));
    execution->is_reusable = reusable;
    return NN_OK;
}

int ANeuralNetworksExecution_setMeasureTiming(ANeuralNetworksExecution *execution, bool measure) {
    NN_TRY(require_one_device(execution));
    execution->is_timed = measure;
    return NN_OK;
}

int ANeuralNetworksExecution_setTimeout(ANeuralNetworksExecution *execution, uint64_t duration) {
    NN_TRY(require_one_device(execution));
    execution->timeout_ns = duration;
    return NN_OK;
}

/* No model that compiles has a loop. */
int ANeuralNetworksExecution_setLoopTimeout(ANeuralNetworksExecution *execution,
                                            uint64_t duration) {
    (void)duration;
    return require_preparing(execution);
}

/* Arguments */

/* A call's type must equal the operand's, except that it may give dynamic dimensions their
 * values. */
static int refine_shape(const nn_type *declared, const ANeuralNetworksOperandType *given,
                        ulna_shape *shape) {
    nn_type type;
    NN_TRY(nn_read_type(given, &type));
    type.channels = declared->channels;
    if (!nn_same_elements(&type, declared) || !nn_merge_shapes(shape, &type.shape))
        return nn_fail(BAD_DATA, "an argument's type or shape differs from its operand's");
    return NN_OK;
}

/* `argument` arrives with its memory, and with as much of its shape as that memory tells. */
static int set_argument(ANeuralNetworksExecution *execution, bool is_input, int32_t index,
                        const ANeuralNetworksOperandType *type, nn_argument argument) {
    const char *side = is_input ? "input" : "output";
    const nn_operand *operand;
    NN_TRY(require_preparing(execution));
    NN_TRY(nn_find_port(execution->compilation, is_input, index, &operand));
    nn_argument *slot = is_input ? &execution->inputs[index] : &execution->outputs[index];
    nn_merge_shapes(&argument.shape, &operand->type.shape);
    if (type)
        NN_TRY(refine_shape(&operand->type, type, &argument.shape));
    size_t size = nn_size_of(operand->type.code, &argument.shape);
    bool fits = execution->allows_padding ? argument.capacity >= size : argument.capacity == size;
    if (argument.data && (size == SIZE_MAX ? is_input : !fits))
        return nn_fail(BAD_DATA, "%s %d is %s, which is not %zu bytes", side, index,
                       ulna_shape_text(&argument.shape).text, argument.capacity);
    if (slot->is_set)
        return nn_fail(BAD_STATE, "%s %d is set already", side, index);
    *slot = argument;
    slot->is_set = true;
    return NN_OK;
}

static int set_buffer(ANeuralNetworksExecution *execution, bool is_input, int32_t index,
                      const ANeuralNetworksOperandType *type, void *buffer, size_t length) {
    NN_REQUIRE(buffer || length == 0);
    nn_argument argument = {.data = buffer, .capacity = length, .shape.rank = ULNA_UNKNOWN};
    return set_argument(execution, is_input, index, type, argument);
}

static int set_memory(ANeuralNetworksExecution *execution, bool is_input, int32_t index,
                      const ANeuralNetworksOperandType *type, const ANeuralNetworksMemory *memory,
                      size_t offset, size_t length) {
    NN_REQUIRE(memory);
    NN_TRY(require_preparing(execution));
    NN_TRY(nn_check_range(memory, offset, length));
    if (!is_input && !(memory->protection & PROT_WRITE))
        return nn_fail(BAD_DATA, "output %d cannot go to read-only memory", index);
    nn_argument argument = {.data = memory->bytes + offset,
                            .capacity = length,
                            .shape.rank = ULNA_UNKNOWN,
                            .memory = memory};
    if (memory->desc) {
        if (offset || length ||
            !nn_has_role(memory->desc, (nn_role){execution->compilation, is_input, (size_t)index}))
            return nn_fail(BAD_DATA, "memory from a description serves only its roles, and takes "
                                     "an offset and a length of 0");
        argument.capacity = memory->size;
        argument.shape = memory->desc->type.shape;
    }
    return set_argument(execution, is_input, index, type, argument);
}

int ANeuralNetworksExecution_setInput(ANeuralNetworksExecution *execution, int32_t index,
                                      const ANeuralNetworksOperandType *type, const void *buffer,
                                      size_t length) {
    return set_buffer(execution, true, index, type, (void *)buffer, length);
}

int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution *execution, int32_t index,
                                       const ANeuralNetworksOperandType *type, void *buffer,
                                       size_t length) {
    return set_buffer(execution, false, index, type, buffer, length);
}

int ANeuralNetworksExecution_setInputFromMemory(ANeuralNetworksExecution *execution, int32_t index,
                                                const ANeuralNetworksOperandType *type,
                                                const ANeuralNetworksMemory *memory, size_t offset,
                                                size_t length) {
    return set_memory(execution, true, index, type, memory, offset, length);
}

int ANeuralNetworksExecution_setOutputFromMemory(ANeuralNetworksExecution *execution, int32_t index,
                                                 const ANeuralNetworksOperandType *type,
                                                 const ANeuralNetworksMemory *memory, size_t offset,
                                                 size_t length) {
    return set_memory(execution, false, index, type, memory, offset, length);
}

/* Results */

static int require_completed(const ANeuralNetworksExecution *execution) {
    return execution->phase == NN_COMPLETED ? NN_OK
                                            : nn_fail(BAD_STATE, "the execution has not completed");
}

static int find_result(const ANeuralNetworksExecution *execution, int32_t index,
                       const nn_argument **output) {
    const nn_operand *operand;
    NN_TRY(require_completed(execution));
    if (execution->result != NN_OK && execution->result != ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE)
        return nn_fail(BAD_STATE, "the execution failed, so its outputs have no shapes");
    NN_TRY(nn_find_port(execution->compilation, false, index, &operand));
    *output = &execution->outputs[index];
    return NN_OK;
}

static int sufficiency(const nn_argument *output) {
    return output->is_too_small ? ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE : NN_OK;
}

int ANeuralNetworksExecution_getOutputOperandRank(ANeuralNetworksExecution *execution,
                                                  int32_t index, uint32_t *rank) {
    NN_REQUIRE(execution && rank);
    const nn_argument *output;
    NN_TRY(find_result(execution, index, &output));
    *rank = (uint32_t)output->result.rank;
    return sufficiency(output);
}

int ANeuralNetworksExecution_getOutputOperandDimensions(ANeuralNetworksExecution *execution,
                                                        int32_t index, uint32_t *dimensions) {
    NN_REQUIRE(execution && dimensions);
    const nn_argument *output;
    NN_TRY(find_result(execution, index, &output));
    if (output->result.rank == 0)
        return nn_fail(BAD_DATA, "output %d is a scalar", index);
    for (int axis = 0; axis < output->result.rank; axis++)
        dimensions[axis] = (uint32_t)output->result.dims[axis];
    return sufficiency(output);
}

int ANeuralNetworksExecution_getDuration(const ANeuralNetworksExecution *execution, int32_t code,
                                         uint64_t *duration) {
    NN_REQUIRE(execution && duration);
    if ((size_t)code >= ULNA_COUNT_OF(execution->durations_ns))
        return nn_fail(BAD_DATA, "there is no duration %d", code);
    *duration = UINT64_MAX;
    NN_TRY(require_completed(execution));
    if (execution->result != NN_OK)
        return nn_fail(BAD_STATE, "the execution failed, so it has no duration");
    if (!execution->is_timed)
        return nn_fail(BAD_STATE, "the execution was not asked to measure its time");
    *duration = execution->durations_ns[code];
    return NN_OK;
}
