/* NNAPI's operations. Most are TFLite's with their options passed as operands, so a signature names
 * those operands and a shared lowering does the rest. The others have an adapter.
 *
 * A signature lists the inputs, then '>' and the outputs. '|' separates alternatives, and a list
 * may end at any '['. Each entry is a letter for its type:
 *
 *     T  the operation's own, one of the row's    i  INT32
 *     W  T, or quantized per channel              b  BOOL
 *     B  the bias for weights of T                x  FLOAT32
 *     I  TENSOR_INT32                             f  FLOAT16 if T is that, else FLOAT32
 *     L  TENSOR_BOOL8                             v  a scalar like an element of T
 *     R  a float tensor                           Q  an asymmetric 8-bit tensor
 *     S  TENSOR_QUANT8_SYMM                       U  TENSOR_QUANT8_ASYMM
 *     H  TENSOR_QUANT16_SYMM                      A  any tensor
 *
 * After '?' it may be left out. A number or '+' repeats it. ":name" makes it the option of that
 * name; the rest are the lowering's inputs. With the option "nchw", a lowering still sees channels
 * last.
 */
#ifndef ULNA_INTEGRATIONS_NNAPI_OPERATION_H
#define ULNA_INTEGRATIONS_NNAPI_OPERATION_H

#include "formats/lowerings/lowering.h"
#include "nnapi/model.h"

typedef struct nn_row {
    const char *name;
    const char *signature;             /* NULL if Ulna lacks the operation */
    uint32_t types;                    /* a bit for each OperandCode that T may be */
    const char *shared;                /* the name of the shared lowering that it uses */
    void (*adapt)(ulna_source_op *op); /* optional; runs in place of the shared lowering */
} nn_row;

/* An operation as it is lowered. Adapters may cast their argument to this, and have room for one
 * more input. */
typedef struct nn_source_op {
    ulna_source_op op;
    const nn_operation *operation;
    ulna_tensor **operands; /* options included */
} nn_source_op;

/* Continues with the shared lowering that the operation's row names. */
static inline void nn_lower_shared(ulna_source_op *op) {
    ulna_lower_as(op, ((const nn_source_op *)op)->operation->row->shared);
}

#endif
