/* The structs in which TFLite keeps the options of builtin operators. */
#ifndef ULNA_INTEGRATIONS_TFLITE_PARAMETERS_H
#define ULNA_INTEGRATIONS_TFLITE_PARAMETERS_H

#include "formats/lowerings/lowering.h"
#include "tflite/host.h"

/* The option `name` in the struct that TFLite has for `op`. */
ulna_source_option tfl_find_parameter(const ulna_source_op *op, const tfl_node_view *node,
                                      tfl_release release, const char *name);
/* Fails if that struct sets an option that the lowering did not read, or may have one that is newer
 * than Ulna. */
void tfl_refuse_unread_parameters(const ulna_source_op *op, const tfl_node_view *node,
                                  tfl_release release);

#endif
