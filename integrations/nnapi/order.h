/* A model's operations may be added in any order. This finds one in which they can run. */
#ifndef ULNA_INTEGRATIONS_NNAPI_ORDER_H
#define ULNA_INTEGRATIONS_NNAPI_ORDER_H

#include "nnapi/model.h"

/* Checks that each operand has one source, and fills `model->order`. */
int nn_order_operations(ANeuralNetworksModel *model);

#endif
