/* Trying one case on a back end. */
#ifndef ULNA_CLI_CONFORMANCE_TRIAL_H
#define ULNA_CLI_CONFORMANCE_TRIAL_H

#include "conformance/cases.h"

typedef struct candidate {
    const char *name;
    const ulna_model_options *compiling; /* with the candidate first, and then the reference */
    double tolerance;                    /* for float32, as a share of the largest value */
} candidate;

typedef struct verdict {
    size_t nodes;
    size_t taken; /* how many of the nodes the back end took */
    bool has_failed;
    ulna_error detail; /* the failure, or else the first reason for declining a node */
} verdict;

verdict try_case(const candidate *backend, const conformance_case *test, ulna_type type);

#endif
