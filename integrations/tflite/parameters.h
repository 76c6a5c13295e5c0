/* The structs in which TFLite keeps the options of builtin operators. */
#ifndef ULNA_INTEGRATIONS_TFLITE_PARAMETERS_H
#define ULNA_INTEGRATIONS_TFLITE_PARAMETERS_H

#include "formats/tflite/lowering.h"
#include "tflite/host.h"

/* The option `name` in the struct that TFLite has for `op`. */
ulna_tflite_option tfl_find_parameter(const ulna_tflite_op *op, const tfl_node_view *node,
                                      tfl_release release, const char *name);

#endif
