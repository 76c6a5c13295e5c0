/* Turning a finished model into a graph. */
#ifndef ULNA_INTEGRATIONS_NNAPI_TRANSLATION_H
#define ULNA_INTEGRATIONS_NNAPI_TRANSLATION_H

#include "nnapi/model.h"

/* An input or output of an execution. */
typedef struct nn_argument {
    bool is_set;
    void *data; /* NULL if it is left out */
    size_t capacity;
    ulna_shape shape;
    const ANeuralNetworksMemory *memory; /* the memory object that holds `data`, if any */
    /* For an output, after the run. */
    ulna_shape result;
    bool is_too_small;
} nn_argument;

/* Does the graph that is made for this argument take it as an input? */
static inline bool nn_is_fed(const nn_operand *operand, const nn_argument *argument) {
    return argument->data && !operand->is_option;
}

/* Makes a graph for the inputs as the model declares them or, given `inputs`, for those: with
 * their shapes, their options' values, and without those that are left out. */
ulna_status nn_translate(const ANeuralNetworksModel *model, const nn_argument *inputs,
                         ulna_runtime *runtime, ulna_graph **graph, ulna_error *error);

/* Fails if an operation cannot be lowered, as far as the declarations of its operands tell. */
ulna_status nn_try_operation(const ANeuralNetworksModel *model, size_t index, ulna_runtime *runtime,
                             ulna_error *error);

#endif
