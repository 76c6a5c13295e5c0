/* Adapters for operations whose operands or meaning differ from TFLite's, or that TFLite lacks. */
#ifndef ULNA_INTEGRATIONS_NNAPI_OPERATIONS_ADAPTERS_H
#define ULNA_INTEGRATIONS_NNAPI_OPERATIONS_ADAPTERS_H

#include "nnapi/operations/operation.h"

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

#endif
