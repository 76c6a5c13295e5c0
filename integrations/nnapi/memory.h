/* Memory objects. Each is a mapped file, or one tensor that is made from a description of its
 * roles: the inputs and outputs that it may serve as. */
#ifndef ULNA_INTEGRATIONS_NNAPI_MEMORY_H
#define ULNA_INTEGRATIONS_NNAPI_MEMORY_H

#include <stdatomic.h>

#include "nnapi/model.h"

typedef struct nn_role {
    const ANeuralNetworksCompilation *compilation;
    bool is_input;
    size_t index;
} nn_role;

struct ANeuralNetworksMemoryDesc {
    ulna_arena arena;
    nn_stage stage;
    nn_type type; /* only its shape, until there is a role */
    nn_role *roles;
    size_t role_count;
    atomic_bool is_written; /* in a memory's own copy */
};

struct ANeuralNetworksMemory {
    uint8_t *bytes;
    size_t size;
    int protection;
    ANeuralNetworksMemoryDesc *desc; /* NULL for a file */
};

int nn_check_range(const ANeuralNetworksMemory *memory, size_t offset, size_t length);
bool nn_has_role(const ANeuralNetworksMemoryDesc *desc, nn_role role);

#endif
