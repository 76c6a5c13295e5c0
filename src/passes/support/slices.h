/* What a SLICE is sure to leave alone, even where dimensions are dynamic. */
#ifndef ULNA_PASSES_SUPPORT_SLICES_H
#define ULNA_PASSES_SUPPORT_SLICES_H

#include "graph/graph.h"

/* The axes that a SLICE may shorten or reorder, as a set of bits. */
uint32_t ulna_sliced_axes(const ulna_node *node);

#endif
