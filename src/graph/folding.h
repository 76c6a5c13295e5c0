/* For importers: operands that must be constants, but that a file computes from some. */
#ifndef ULNA_GRAPH_FOLDING_H
#define ULNA_GRAPH_FOLDING_H

#include "graph/builder.h"

/* Makes `x`, which may be NULL, a constant if it follows from constants alone, however large it is.
 * Tells whether it is one. */
bool ulna_build_fold(ulna_builder *b, ulna_tensor *x);

#endif
