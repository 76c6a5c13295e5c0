/* Matching an operation's operands with its signature, and reading those that are options. */
#ifndef ULNA_INTEGRATIONS_NNAPI_OPERATIONS_SIGNATURE_H
#define ULNA_INTEGRATIONS_NNAPI_OPERATIONS_SIGNATURE_H

#include "nnapi/operations/operation.h"

/* Checks the operands' types, and fills `operation->slots`. */
int nn_match_signature(ANeuralNetworksModel *model, nn_operation *operation);

/* Presents the operands that a signature names as options. */
extern const ulna_feeder nn_feeder;

#endif
