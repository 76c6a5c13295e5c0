/* A model, as its user describes it. building.c fills it in. */
#ifndef ULNA_INTEGRATIONS_NNAPI_MODEL_H
#define ULNA_INTEGRATIONS_NNAPI_MODEL_H

#include "nnapi/operand.h"
#include "nnapi/stage.h"

typedef enum nn_lifetime {
    NN_TEMPORARY,
    NN_INPUT,
    NN_OUTPUT,
    NN_CONSTANT,
    NN_OMITTED,
} nn_lifetime;

typedef struct nn_operand {
    nn_type type;
    nn_lifetime lifetime;
    const void *data;
    bool is_option; /* an operation needs its value before it can be lowered */
} nn_operand;

typedef struct nn_list {
    const uint32_t *items;
    size_t count;
} nn_list;

/* What a signature says of one operand. */
typedef struct nn_slot {
    char kind;
    bool is_optional;
    const char *name; /* of an option, ending at a space; else NULL */
} nn_slot;

typedef struct nn_operation {
    const struct nn_row *row;
    nn_list inputs, outputs;
    const nn_slot *slots; /* for each input; NULL if Ulna lacks the operation */
} nn_operation;

struct ANeuralNetworksModel {
    ulna_arena arena;
    nn_stage stage;
    nn_operand *operands;
    size_t operand_count;
    nn_operation *operations;
    size_t operation_count;
    size_t *order; /* the operations' indices, sorted topologically */
    nn_list inputs, outputs;
    bool is_relaxed;
};

static inline const nn_operand *nn_operand_at(const ANeuralNetworksModel *model, nn_list list,
                                              size_t position) {
    return &model->operands[list.items[position]];
}

#endif
