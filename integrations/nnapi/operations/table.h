/* Each operation's signature, and the way to lower it. */
#ifndef ULNA_INTEGRATIONS_NNAPI_OPERATIONS_TABLE_H
#define ULNA_INTEGRATIONS_NNAPI_OPERATIONS_TABLE_H

#include "nnapi/operations/operation.h"

/* NULL if NNAPI has no such code. */
const nn_row *nn_find_row(int32_t code);

#endif
