/* Running a graph as it stands, on the reference back end. */
#ifndef ULNA_TOOLS_REFERENCE_H
#define ULNA_TOOLS_REFERENCE_H

#include <ulna/graph.h>

/* Creates a session with the timeout, the seed and the cancel function of `tested`. The graph must
 * outlive it. */
ulna_status ulna_create_reference_session(const ulna_graph *graph, const ulna_session *tested,
                                          ulna_session **session, ulna_error *error);

#endif
