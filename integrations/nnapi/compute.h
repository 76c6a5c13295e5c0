/* Computing an execution, in the user's memory wherever an output's size is known in time. */
#ifndef ULNA_INTEGRATIONS_NNAPI_COMPUTE_H
#define ULNA_INTEGRATIONS_NNAPI_COMPUTE_H

#include "nnapi/execution.h"

/* Checks the arguments and marks the execution as running. The user's thread calls this. */
int nn_begin(ANeuralNetworksExecution *execution);

/* Any thread then calls one of these two. */

/* Runs the execution and completes it. `timeout_ns` counts from now, and 0 is none. */
int nn_compute(ANeuralNetworksExecution *execution, uint64_t timeout_ns);
/* Completes it with `result`, which it also gives. */
int nn_complete(ANeuralNetworksExecution *execution, int result);

#endif
