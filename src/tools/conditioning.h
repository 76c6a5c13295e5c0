/* Telling a wrong kernel from ill-conditioned arithmetic, such as E[x^2] - E[x]^2 of nearly
 * constant data, where float32 gives the reference no reliable answer either. */
#ifndef ULNA_TOOLS_CONDITIONING_H
#define ULNA_TOOLS_CONDITIONING_H

#include <ulna/verify.h>

#include "tools/float64_graph.h"

/* A tensor of the tested session that is outside its tolerance. */
typedef struct ulna_mismatch {
    const ulna_session *tested;
    const ulna_tensor *original;
    const ulna_value *actual, *expected;
    const uint8_t *order; /* as in ulna_compare() */
    const ulna_tolerance *tolerance;
    ulna_history history; /* of the reference's run */
} ulna_mismatch;

/* Recomputes the tensor in float64. Rounding explains the mismatch if, beyond the tolerance, no
 * element is further from that result than the reference's is, or than one float32 rounding of each
 * tensor on the way moves it. What cannot be recomputed is not explained. This fails only if it is
 * interrupted. */
ulna_status ulna_explain_by_rounding(const ulna_mismatch *mismatch, bool *is_explained,
                                     ulna_error *error);

#endif
