/* The calls with which a user builds a model. */
#include <math.h>
#include <stdlib.h>

#include "nnapi/memory.h"
#include "nnapi/operations/signature.h"
#include "nnapi/operations/table.h"
#include "nnapi/order.h"

int ANeuralNetworksModel_create(ANeuralNetworksModel **model) {
    NN_REQUIRE(model);
    *model = calloc(1, sizeof **model);
    return *model ? NN_OK : nn_out_of_memory();
}

void ANeuralNetworksModel_free(ANeuralNetworksModel *model) {
    if (model)
        ulna_arena_release(&model->arena);
    free(model);
}

/* Operands */

int ANeuralNetworksModel_addOperand(ANeuralNetworksModel *model,
                                    const ANeuralNetworksOperandType *type) {
    NN_REQUIRE(model && type);
    NN_TRY(nn_require_unfinished(model->stage, "model"));
    nn_operand operand = {0};
    NN_TRY(nn_read_type(type, &operand.type));
    return ULNA_APPEND(&model->arena, model->operands, model->operand_count, operand)
               ? NN_OK
               : nn_out_of_memory();
}

static int find_operand(ANeuralNetworksModel *model, int64_t index, nn_operand **operand) {
    NN_TRY(nn_require_unfinished(model->stage, "model"));
    if ((uint64_t)index >= model->operand_count)
        return nn_fail(BAD_DATA, "there is no operand %lld among %zu", (long long)index,
                       model->operand_count);
    *operand = &model->operands[index];
    return NN_OK;
}

/* A NULL `data` leaves the operand out. */
static int set_value(ANeuralNetworksModel *model, int32_t index, const void *data, size_t length,
                     bool copies) {
    nn_operand *operand;
    NN_TRY(find_operand(model, index, &operand));
    const nn_type *type = &operand->type;
    if (operand->lifetime == NN_INPUT || operand->lifetime == NN_OUTPUT)
        return nn_fail(BAD_DATA, "operand %d is an input or output of the model", index);
    if (data && (length != nn_size_of(type->code, &type->shape) || length == SIZE_MAX))
        return nn_fail(BAD_DATA, "operand %d is %s, which is not %zu bytes", index,
                       ulna_shape_text(&type->shape).text, length);
    if (data && copies && !(data = ulna_arena_copy(&model->arena, data, length, 1)))
        return nn_out_of_memory();
    operand->data = data;
    operand->lifetime = data ? NN_CONSTANT : NN_OMITTED;
    return NN_OK;
}

int ANeuralNetworksModel_setOperandValue(ANeuralNetworksModel *model, int32_t index,
                                         const void *buffer, size_t length) {
    NN_REQUIRE(model && (buffer || length == 0));
    return set_value(model, index, buffer, length,
                     length <= ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES);
}

int ANeuralNetworksModel_setOperandValueFromMemory(ANeuralNetworksModel *model, int32_t index,
                                                   const ANeuralNetworksMemory *memory,
                                                   size_t offset, size_t length) {
    NN_REQUIRE(model && memory);
    NN_TRY(nn_require_unfinished(model->stage, "model"));
    if (memory->desc)
        return nn_fail(BAD_DATA, "memory that is made from a description cannot hold a constant");
    NN_TRY(nn_check_range(memory, offset, length));
    return set_value(model, index, memory->bytes + offset, length, false);
}

/* Only IF and WHILE read such an operand, and they are reported as unsupported. */
int ANeuralNetworksModel_setOperandValueFromModel(ANeuralNetworksModel *model, int32_t index,
                                                  const ANeuralNetworksModel *value) {
    NN_REQUIRE(model && value);
    nn_operand *operand;
    NN_TRY(nn_require_finished(value->stage, "model that is referred to"));
    NN_TRY(find_operand(model, index, &operand));
    if (operand->type.code != ANEURALNETWORKS_MODEL)
        return nn_fail(BAD_DATA, "operand %d is not a model", index);
    operand->lifetime = NN_CONSTANT;
    return NN_OK;
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    ANeuralNetworksModel *model, int32_t index,
    const ANeuralNetworksSymmPerChannelQuantParams *params) {
    NN_REQUIRE(model && params);
    nn_operand *operand;
    NN_TRY(find_operand(model, index, &operand));
    nn_type *type = &operand->type;
    if (type->code != ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL)
        return nn_fail(BAD_DATA, "operand %d is not quantized per channel", index);
    if (!params->scales || (int64_t)params->channelDim >= type->shape.rank ||
        type->shape.dims[params->channelDim] != params->scaleCount)
        return nn_fail(BAD_DATA, "operand %d is %s, so it cannot have %u scales along axis %u",
                       index, ulna_shape_text(&type->shape).text, params->scaleCount,
                       params->channelDim);
    for (uint32_t i = 0; i < params->scaleCount; i++)
        if (!(params->scales[i] > 0) || !isfinite(params->scales[i]))
            return nn_fail(BAD_DATA, "scale %u of operand %d is not positive", i, index);
    ulna_quant given = {params->scaleCount, (int32_t)params->channelDim, .scales = params->scales};
    ulna_quant copy;
    if (!ulna_quant_copy(&model->arena, &given, &copy))
        return nn_out_of_memory();
    type->channels = copy;
    return NN_OK;
}

/* Operations */

static int read_list(ANeuralNetworksModel *model, const uint32_t *items, uint32_t count,
                     nn_list *list) {
    nn_operand *operand;
    for (uint32_t i = 0; i < count; i++)
        NN_TRY(find_operand(model, items[i], &operand));
    *list = (nn_list){ulna_arena_copy(&model->arena, items, count, sizeof *items), count};
    return list->items ? NN_OK : nn_out_of_memory();
}

int ANeuralNetworksModel_addOperation(ANeuralNetworksModel *model,
                                      ANeuralNetworksOperationType type, uint32_t input_count,
                                      const uint32_t *inputs, uint32_t output_count,
                                      const uint32_t *outputs) {
    NN_REQUIRE(model && inputs && outputs);
    NN_TRY(nn_require_unfinished(model->stage, "model"));
    nn_operation operation = {.row = nn_find_row(type)};
    if (!operation.row)
        return nn_fail(BAD_DATA, "there is no operation %d", type);
    NN_TRY(read_list(model, inputs, input_count, &operation.inputs));
    NN_TRY(read_list(model, outputs, output_count, &operation.outputs));
    if (operation.row->signature)
        NN_TRY(nn_match_signature(model, &operation));
    if (!ULNA_APPEND(&model->arena, model->operations, model->operation_count, operation))
        return nn_out_of_memory();
    for (uint32_t i = 0; operation.slots && i < input_count; i++)
        model->operands[inputs[i]].is_option |= operation.slots[i].name != NULL;
    return NN_OK;
}

/* The model as a whole */

/* Changes the lifetime of operands from `old`. Gives how many it got through. */
static size_t mark(ANeuralNetworksModel *model, nn_list list, nn_lifetime old,
                   nn_lifetime lifetime) {
    size_t count = 0;
    while (count < list.count && model->operands[list.items[count]].lifetime == old)
        model->operands[list.items[count++]].lifetime = lifetime;
    return count;
}

int ANeuralNetworksModel_identifyInputsAndOutputs(ANeuralNetworksModel *model, uint32_t input_count,
                                                  const uint32_t *inputs, uint32_t output_count,
                                                  const uint32_t *outputs) {
    NN_REQUIRE(model && inputs && outputs);
    NN_TRY(nn_require_unfinished(model->stage, "model"));
    if (model->inputs.count || model->outputs.count)
        return nn_fail(BAD_DATA, "the model's inputs and outputs are identified already");
    nn_list ins;
    nn_list outs;
    NN_TRY(read_list(model, inputs, input_count, &ins));
    NN_TRY(read_list(model, outputs, output_count, &outs));
    ins.count = mark(model, ins, NN_TEMPORARY, NN_INPUT);
    outs.count = mark(model, outs, NN_TEMPORARY, NN_OUTPUT);
    if (ins.count < input_count || outs.count < output_count) {
        mark(model, ins, NN_INPUT, NN_TEMPORARY);
        mark(model, outs, NN_OUTPUT, NN_TEMPORARY);
        return nn_fail(BAD_DATA, "operand %u has a value, or is listed twice",
                       ins.count < input_count ? inputs[ins.count] : outputs[outs.count]);
    }
    model->inputs = ins;
    model->outputs = outs;
    return NN_OK;
}

int ANeuralNetworksModel_relaxComputationFloat32toFloat16(ANeuralNetworksModel *model, bool allow) {
    NN_REQUIRE(model);
    NN_TRY(nn_require_unfinished(model->stage, "model"));
    model->is_relaxed = allow;
    return NN_OK;
}

int ANeuralNetworksModel_finish(ANeuralNetworksModel *model) {
    NN_REQUIRE(model);
    NN_TRY(nn_require_unfinished(model->stage, "model"));
    model->stage = NN_FAILED;
    if (model->outputs.count == 0)
        return nn_fail(BAD_DATA, "the model has no outputs");
    for (size_t i = 0; i < model->operand_count; i++) {
        const nn_type *type = &model->operands[i].type;
        if (type->code == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL &&
            type->channels.count == 0)
            return nn_fail(BAD_DATA, "operand %zu lacks the scales of its channels", i);
    }
    NN_TRY(nn_order_operations(model));
    model->stage = NN_FINISHED;
    return NN_OK;
}

/* No device has extensions. */

int ANeuralNetworksModel_getExtensionOperandType(ANeuralNetworksModel *model, const char *extension,
                                                 uint16_t code, int32_t *type) {
    NN_REQUIRE(model && extension && type);
    return nn_fail(BAD_DATA, "no device has the extension '%s', nor its code %u", extension, code);
}

int ANeuralNetworksModel_getExtensionOperationType(ANeuralNetworksModel *model,
                                                   const char *extension, uint16_t code,
                                                   ANeuralNetworksOperationType *type) {
    return ANeuralNetworksModel_getExtensionOperandType(model, extension, code, type);
}

int ANeuralNetworksModel_setOperandExtensionData(ANeuralNetworksModel *model, int32_t index,
                                                 const void *data, size_t length) {
    NN_REQUIRE(model && (data || length == 0));
    NN_TRY(nn_require_unfinished(model->stage, "model"));
    return nn_fail(BAD_DATA, "operand %d does not have an extension's type", index);
}
