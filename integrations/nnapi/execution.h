/* An execution: one set of arguments for a compilation. */
#ifndef ULNA_INTEGRATIONS_NNAPI_EXECUTION_H
#define ULNA_INTEGRATIONS_NNAPI_EXECUTION_H

#include <stdatomic.h>

#include "nnapi/compilation.h"

typedef enum nn_phase {
    NN_PREPARING,
    NN_COMPUTING,
    NN_COMPLETED,
} nn_phase;

struct ANeuralNetworksExecution {
    ANeuralNetworksCompilation *compilation;
    atomic_int references; /* the user's, and that of a thread which computes it */
    _Atomic nn_phase phase;
    bool allows_padding;
    bool is_reusable;
    bool is_timed;
    uint64_t timeout_ns;

    /* Of the latest computation. */
    int result;
    uint64_t started_ns;
    uint64_t durations_ns[ANEURALNETWORKS_FENCED_DURATION_IN_DRIVER + 1];

    nn_argument *outputs;
    nn_argument inputs[];
};

#endif
