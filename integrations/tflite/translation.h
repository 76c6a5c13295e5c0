/* Turning TFLite's nodes into a graph, with the lowerings that the importer uses. */
#ifndef ULNA_INTEGRATIONS_TFLITE_TRANSLATION_H
#define ULNA_INTEGRATIONS_TFLITE_TRANSLATION_H

#include "graph/graph.h"
#include "tflite/host.h"

typedef struct tfl_translation {
    const tfl_host *host;
    ulna_graph *graph;
    ulna_arena arena;
    ulna_tensor **values; /* by TFLite's index; for a variable tensor, its latest */
} tfl_translation;

/* It must be closed even if this fails. */
ulna_status tfl_open_translation(tfl_translation *t, const tfl_host *host, ulna_runtime *runtime,
                                 ulna_error *error);
void tfl_close_translation(tfl_translation *t);

/* Makes a tensor the graph's next input. */
ulna_status tfl_add_input(tfl_translation *t, int index, const ulna_shape *shape,
                          ulna_error *error);
/* Each of the node's inputs must have a value, or be a constant. */
ulna_status tfl_translate(tfl_translation *t, const tfl_node_view *node, ulna_error *error);

const char *tfl_operator_name(const tfl_node_view *node);

#endif
