/* The suite's cases. Each is a graph with several variants of an operator side by side, or a piece
 * of a network for back ends to fuse. */
#ifndef ULNA_CLI_CONFORMANCE_CASES_H
#define ULNA_CLI_CONFORMANCE_CASES_H

#include "conformance/sketch.h"

/* Sets of types, with a bit for each. */
enum {
    FLOATS = 1 << ULNA_FLOAT32 | 1 << ULNA_FLOAT16,
    EIGHT_BITS = 1 << ULNA_INT8 | 1 << ULNA_UINT8,
    REALS = FLOATS | EIGHT_BITS | 1 << ULNA_INT16,
    NUMBERS_OF_ALL_KINDS = REALS | 1 << ULNA_INT32,
};

typedef struct conformance_case {
    const char *name;
    void (*build)(sketch *s);
    unsigned types;
} conformance_case;

/* Each list ends in a case without a name. */
extern const conformance_case elementwise_cases[], movement_cases[], reduction_cases[],
    layer_cases[];

#endif
