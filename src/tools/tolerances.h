/* How far a tensor of an optimized model may be from the reference's. */
#ifndef ULNA_TOOLS_TOLERANCES_H
#define ULNA_TOOLS_TOLERANCES_H

#include <ulna/verify.h>

#include "base/arena.h"

/* For the tensors of one original graph. Errors build up only from the last tensors that were
 * corrected, which is to say replaced by the reference's. */
typedef struct ulna_tolerances {
    double share; /* the user's, or 0 */
    bool may_use_16_bits;
    bool *is_corrected; /* by id; the caller's to set */
    size_t *last_search;
    size_t search_count;
    const ulna_node **pending;
} ulna_tolerances;

/* False if memory runs out. */
bool ulna_tolerances_init(ulna_tolerances *tolerances, const ulna_graph *graph, double share,
                          bool may_use_16_bits, ulna_arena *arena);
/* `actual` is what the optimized model has made in the place of `original`. */
ulna_tolerance ulna_tolerance_for(ulna_tolerances *tolerances, const ulna_tensor *original,
                                  const ulna_value *actual);

#endif
