#include "nnapi/operations/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *next_entry(const char *entry) {
    entry += strcspn(entry, " ");
    return entry + strspn(entry, " ");
}

static bool ends_list(const char *entry) {
    return *entry == '\0' || *entry == '>' || *entry == '|';
}

/* Gives each of `count` operands its slot. False if the list cannot be that long. */
static bool expand(const char *entry, size_t count, nn_slot *slots) {
    size_t filled = 0;
    for (; !ends_list(entry) && !(*entry == '[' && filled == count); entry = next_entry(entry)) {
        if (*entry == '[')
            continue;
        bool is_optional = *entry == '?';
        entry += is_optional;
        size_t repeats = isdigit(entry[1]) ? strtoul(entry + 1, NULL, 10) : 1;
        size_t following = !ends_list(next_entry(entry));
        if (entry[1] == '+' && count > filled + following)
            repeats = count - filled - following;
        if (repeats > count - filled)
            return false;
        while (repeats--)
            slots[filled++] = (nn_slot){*entry, is_optional, entry[1] == ':' ? entry + 2 : NULL};
    }
    return filled == count;
}

static bool is_float(OperandCode code) {
    return code == ANEURALNETWORKS_TENSOR_FLOAT32 || code == ANEURALNETWORKS_TENSOR_FLOAT16;
}

static bool has_kind(OperandCode code, char kind, OperandCode own) {
    OperandCode real =
        own == ANEURALNETWORKS_TENSOR_FLOAT16 ? ANEURALNETWORKS_FLOAT16 : ANEURALNETWORKS_FLOAT32;
    switch (kind) {
    case 'T':
        return code == own;
    case 'W':
        return code == own ||
               (!is_float(own) && code == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL);
    case 'B':
        return code == (is_float(own) ? own : ANEURALNETWORKS_TENSOR_INT32);
    case 'I':
        return code == ANEURALNETWORKS_TENSOR_INT32;
    case 'L':
        return code == ANEURALNETWORKS_TENSOR_BOOL8;
    case 'R':
        return is_float(code);
    case 'Q':
        return code == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM ||
               code == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED;
    case 'S':
        return code == ANEURALNETWORKS_TENSOR_QUANT8_SYMM;
    case 'U':
        return code == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM;
    case 'H':
        return code == ANEURALNETWORKS_TENSOR_QUANT16_SYMM;
    case 'i':
        return code == ANEURALNETWORKS_INT32;
    case 'b':
        return code == ANEURALNETWORKS_BOOL;
    case 'x':
        return code == ANEURALNETWORKS_FLOAT32;
    case 'f':
        return code == real;
    case 'v':
        return code == (is_float(own) ? real : ANEURALNETWORKS_INT32);
    default:
        return nn_is_tensor(code);
    }
}

/* Positions count the inputs first, and then the outputs. */
static OperandCode code_at(const ANeuralNetworksModel *model, const nn_operation *operation,
                           size_t position) {
    size_t inputs = operation->inputs.count;
    return position < inputs
               ? nn_operand_at(model, operation->inputs, position)->type.code
               : nn_operand_at(model, operation->outputs, position - inputs)->type.code;
}

/* How many operands have the right type before the first that has not. */
static size_t count_matches(const ANeuralNetworksModel *model, const nn_operation *operation,
                            const nn_slot *slots, size_t count) {
    size_t first = 0;
    while (first + 1 < count && slots[first].kind != 'T')
        first++;
    OperandCode own = code_at(model, operation, first);
    if (!(operation->row->types >> own & 1))
        return first;
    size_t matches = 0;
    while (matches < count &&
           has_kind(code_at(model, operation, matches), slots[matches].kind, own))
        matches++;
    return matches;
}

int nn_match_signature(ANeuralNetworksModel *model, nn_operation *operation) {
    const nn_row *row = operation->row;
    size_t inputs = operation->inputs.count;
    size_t count = inputs + operation->outputs.count;
    nn_slot *slots = ULNA_NEW(&model->arena, nn_slot, count);
    if (!slots)
        return nn_out_of_memory();
    operation->slots = slots;
    int64_t best = -1;
    for (const char *form = row->signature; form; form = strchr(form, '|')) {
        form += strspn(form, "| ");
        if (expand(form, inputs, slots) &&
            expand(next_entry(strchr(form, '>')), count - inputs, slots + inputs))
            best = ulna_max(best, (int64_t)count_matches(model, operation, slots, count));
        if (best == (int64_t)count)
            return NN_OK;
    }
    if (best < 0)
        return nn_fail(BAD_DATA, "%s cannot have %zu inputs and %zu outputs", row->name, inputs,
                       count - inputs);
    size_t wrong = (size_t)best;
    return nn_fail(BAD_DATA, "%s %zu of %s cannot have operand type %d",
                   wrong < inputs ? "input" : "output", wrong < inputs ? wrong : wrong - inputs,
                   row->name, code_at(model, operation, wrong));
}

/* Options */

static ulna_source_option find_named(const ulna_source_op *op, const char *name) {
    const nn_source_op *self = (const nn_source_op *)op;
    size_t length = strlen(name);
    for (size_t i = 0; i < self->operation->inputs.count; i++) {
        const char *own = self->operation->slots[i].name;
        const ulna_tensor *value = self->operands[i];
        if (!own || strncmp(own, name, length) != 0 || own[length] != ' ' || !value)
            continue;
        if (value->is_constant)
            return (ulna_source_option){value->type, value->data,
                                        (size_t)ulna_shape_count(&value->shape)};
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "input %zu (%s) cannot be computed", i,
                        name);
    }
    return (ulna_source_option){0};
}

/* Reads a code from `first` to `last`, and renumbers it from 0 as TFLite's schema does. */
static ulna_source_option find_code(const ulna_source_op *op, const char *name, int32_t first,
                                    int32_t last) {
    ulna_source_option option = find_named(op, name);
    if (!option.data)
        return option;
    int32_t code = *(const int32_t *)option.data;
    if (code < first || code > last)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "there is no %s code %d", name, code);
    return ulna_integer_option(op, (int64_t)code - first);
}

static ulna_source_option find_option(const ulna_source_op *op, const char *name) {
    if (strcmp(name, "padding") == 0)
        return find_code(op, name, ANEURALNETWORKS_PADDING_SAME, ANEURALNETWORKS_PADDING_VALID);
    ulna_source_option option = find_named(op, name);
    if (!option.type && strcmp(name, "fused_activation_function") == 0) {
        ULNA_DISMISS_OPTIONS(op, "fuse");
        return find_code(op, "fuse", ANEURALNETWORKS_FUSED_NONE, ANEURALNETWORKS_FUSED_RELU6);
    }
    return option;
}

static void refuse_unread_options(const ulna_source_op *op) {
    const nn_source_op *self = (const nn_source_op *)op;
    for (size_t i = 0; i < self->operation->inputs.count; i++) {
        const char *name = self->operation->slots[i].name;
        if (name && self->operands[i])
            ulna_refuse_if_unread(op, name, strcspn(name, " "));
    }
}

const ulna_feeder nn_feeder = {find_option, .refuse_unread_options = refuse_unread_options};
