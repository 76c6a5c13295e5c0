/* The types of operands. */
#ifndef ULNA_INTEGRATIONS_NNAPI_OPERAND_H
#define ULNA_INTEGRATIONS_NNAPI_OPERAND_H

#include "graph/graph.h"
#include "nnapi/result.h"

typedef struct nn_type {
    OperandCode code;
    ulna_shape shape; /* with ULNA_UNKNOWN where NNAPI has 0 */
    float scale;
    int32_t zero_point;
    ulna_quant channels; /* for a type that is quantized per channel, once that is set */
} nn_type;

int nn_read_type(const ANeuralNetworksOperandType *given, nn_type *type);
int nn_read_shape(uint32_t rank, const uint32_t *dimensions, ulna_shape *shape);
/* Fills the dynamic parts of `shape` from `other`. Gives false, with no change, if they
 * conflict. */
bool nn_merge_shapes(ulna_shape *shape, const ulna_shape *other);

bool nn_is_tensor(OperandCode code);
/* Do they agree in all but their shapes? */
bool nn_same_elements(const nn_type *a, const nn_type *b);
/* Gives the size in bytes, or SIZE_MAX if the shape is dynamic or the size overflows. */
size_t nn_size_of(OperandCode code, const ulna_shape *shape);
/* The description points into `type`. */
ulna_tensor_desc nn_describe(const nn_type *type, const char *name);

#endif
