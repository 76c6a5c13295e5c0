/* The sizes of a classic host's structs, which have grown from release to release.
 *
 * TFLite tells a delegate neither its release nor those sizes. But it keeps each node and its
 * registration side by side, in one array of such pairs, so their addresses show both sizes. */
#ifndef ULNA_INTEGRATIONS_TFLITE_LAYOUTS_H
#define ULNA_INTEGRATIONS_TFLITE_LAYOUTS_H

#include "tflite/host.h"

/* A size that cannot be measured is 0. It takes two nodes to measure a registration. */
typedef struct tfl_layouts {
    size_t node_size, registration_size;
} tfl_layouts;

/* The context has at least one node. */
tfl_layouts tfl_measure_layouts(tfl_context *context, bool has_two_nodes);
tfl_release tfl_release_of(tfl_layouts layouts);

/* Is it known how to pass this host a registration? */
bool tfl_can_replace_nodes(tfl_layouts layouts);
/* Calls the context's ReplaceNodeSubsetsWithDelegateKernels(). */
tfl_status tfl_replace_nodes(tfl_context *context, tfl_layouts layouts,
                             const tfl_registration *kernel, const tfl_ints *nodes,
                             tfl_delegate *delegate);

#endif
