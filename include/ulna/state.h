/* A session's variables, one by one and as a whole. ulna_session_reset() restarts them all. */
#ifndef ULNA_STATE_H
#define ULNA_STATE_H

#include <ulna/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a TFLite file keeps in a variable. Those of other formats are all plain. */
typedef enum ulna_variable_kind {
    ULNA_VARIABLE_PLAIN = 0,   /* a variable tensor, such as a recurrent layer's */
    ULNA_VARIABLE_LASTING = 1, /* a resource variable, or an unseeded random operator's counter */
    ULNA_VARIABLE_SEEDED = 2,  /* the counter of a random operator that has a seed */
} ulna_variable_kind;

/* Variables are numbered as in ulna_variable_attrs. */
ULNA_API ulna_variable_kind ulna_graph_variable_kind(const ulna_graph *graph, int32_t index);

/* Returns one variable to its initial value. What CALL_ONCE has run does not run again. */
ULNA_API ulna_status ulna_session_reset_variable(ulna_session *session, int32_t index,
                                                 ulna_error *error);

/* Lets `session` go on where `source` is: it gets its variables, its seed, and its record of what
 * CALL_ONCE has run. Their models must be compiled from the same graph. */
ULNA_API ulna_status ulna_session_copy_state(ulna_session *session, const ulna_session *source,
                                             ulna_error *error);

#ifdef __cplusplus
}
#endif

#endif
