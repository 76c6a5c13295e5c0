/* NNAPI's operations. Most are TFLite's with their options passed as operands, so a signature names
 * those operands and TFLite's lowering does the rest. The others rearrange first.
 *
 * A signature lists the inputs, then '>' and the outputs. '|' separates alternatives, and a list
 * may end at any '['. Each entry is a letter for its type:
 *
 *     T  the operation's own, one of the row's    i  INT32
 *     W  T, or quantised per channel              b  BOOL
 *     B  the bias of a product of T               x  FLOAT32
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
#ifndef ULNA_INTEGRATIONS_NNAPI_OPERATIONS_H
#define ULNA_INTEGRATIONS_NNAPI_OPERATIONS_H

#include "formats/lowerings/lowering.h"
#include "nnapi/model.h"

typedef struct nn_row {
    const char *name;
    const char *signature;             /* NULL if Ulna lacks the operation */
    uint32_t types;                    /* a bit for each OperandCode that T may be */
    const char *twin;                  /* among TFLite's */
    void (*adapt)(ulna_source_op *op); /* optional; runs in place of the twin */
} nn_row;

/* An operation as it is lowered. Adapters may cast their argument to this, and have room for one
 * more input. */
typedef struct nn_step {
    ulna_source_op op;
    const nn_operation *operation;
    ulna_tensor **operands; /* options included */
} nn_step;

/* NULL if NNAPI has no such code. */
const nn_row *nn_find_row(int32_t code);
/* Checks the operands' types, and fills the slots. */
int nn_match_signature(ANeuralNetworksModel *model, nn_operation *operation);
/* Presents the operands that a signature names as options. */
extern const ulna_feeder nn_feeder;
/* Runs TFLite's lowering of that name, or the row's twin if it is NULL. */
void nn_lower_as(ulna_source_op *op, const char *twin);

/* adapters.c */

void nn_adapt_batch_to_space(ulna_source_op *op);
void nn_adapt_cast(ulna_source_op *op);
void nn_adapt_channel_shuffle(ulna_source_op *op);
void nn_adapt_concatenation(ulna_source_op *op);
void nn_adapt_divide(ulna_source_op *op);
void nn_adapt_grouped_conv(ulna_source_op *op);
void nn_adapt_instance_norm(ulna_source_op *op);
void nn_adapt_local_response_norm(ulna_source_op *op);
void nn_adapt_pad(ulna_source_op *op);
void nn_adapt_resize(ulna_source_op *op);
void nn_adapt_select(ulna_source_op *op);
void nn_adapt_split(ulna_source_op *op);
void nn_adapt_strided_slice(ulna_source_op *op);
void nn_adapt_transpose(ulna_source_op *op);
void nn_adapt_transpose_conv(ulna_source_op *op);

/* recurrent.c */

void nn_adapt_bidirectional_rnn(ulna_source_op *op);
void nn_adapt_lstm(ulna_source_op *op);
void nn_adapt_quantized_16bit_lstm(ulna_source_op *op);
void nn_adapt_quantized_lstm(ulna_source_op *op);
void nn_adapt_rnn(ulna_source_op *op);
void nn_adapt_sequence_lstm(ulna_source_op *op);
void nn_adapt_sequence_rnn(ulna_source_op *op);
void nn_adapt_svdf(ulna_source_op *op);

#endif
