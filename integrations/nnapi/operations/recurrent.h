/* Adapters for recurrent layers. Where TFLite updates a variable tensor, NNAPI has an input and an
 * output. */
#ifndef ULNA_INTEGRATIONS_NNAPI_OPERATIONS_RECURRENT_H
#define ULNA_INTEGRATIONS_NNAPI_OPERATIONS_RECURRENT_H

#include "nnapi/operations/operation.h"

void nn_adapt_bidirectional_rnn(ulna_source_op *op);
void nn_adapt_lstm(ulna_source_op *op);
void nn_adapt_quantized_16bit_lstm(ulna_source_op *op);
void nn_adapt_quantized_lstm(ulna_source_op *op);
void nn_adapt_rnn(ulna_source_op *op);
void nn_adapt_sequence_lstm(ulna_source_op *op);
void nn_adapt_sequence_rnn(ulna_source_op *op);
void nn_adapt_svdf(ulna_source_op *op);

#endif
