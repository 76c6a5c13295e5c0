/* TFLite's tensors in Ulna's terms. */
#ifndef ULNA_INTEGRATIONS_TFLITE_TENSORS_H
#define ULNA_INTEGRATIONS_TFLITE_TENSORS_H

#include "graph/graph.h"
#include "tflite/host.h"

/* The name, type, shape and quantization, which may point into `arena`. */
ulna_status tfl_describe(const tfl_tensor_view *view, ulna_arena *arena, ulna_tensor_desc *desc,
                         ulna_error *error);

/* Is it a constant whose elements can be read? The opaque interface hides those of a sparse one. */
bool tfl_is_constant(const tfl_tensor_view *view);
/* Borrows the data, unless it is sparse. */
ulna_status tfl_add_constant(ulna_graph *graph, const tfl_tensor_view *view, ulna_tensor_desc desc,
                             ulna_tensor **tensor, ulna_error *error);

#endif
