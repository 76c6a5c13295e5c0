/* A compilation: a model, the devices that run it, and its sessions. */
#ifndef ULNA_INTEGRATIONS_NNAPI_COMPILATION_H
#define ULNA_INTEGRATIONS_NNAPI_COMPILATION_H

#include "nnapi/session_cache.h"

struct ANeuralNetworksCompilation {
    const ANeuralNetworksModel *model;
    nn_stage stage;
    bool has_one_device; /* the user chose exactly one */
    uint64_t timeout_ns; /* for finishing it, or 0; it does not bind an execution that compiles */
    nn_session_cache sessions;
};

/* Finds an input or output of a finished compilation. */
int nn_find_port(const ANeuralNetworksCompilation *compilation, bool is_input, int64_t index,
                 const nn_operand **operand);

#endif
