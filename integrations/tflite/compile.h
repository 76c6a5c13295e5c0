/* Compiling a partition: first for the static shapes that it meets and, once those have changed,
 * with the dimensions that differ made dynamic. So a model whose input keeps changing compiles
 * twice. */
#ifndef ULNA_INTEGRATIONS_TFLITE_COMPILE_H
#define ULNA_INTEGRATIONS_TFLITE_COMPILE_H

#include "tflite/partition.h"

/* Makes sure that there is a session which takes the inputs' present shapes. */
ulna_status tfl_compile(tfl_partition *p, ulna_error *error);

#endif
