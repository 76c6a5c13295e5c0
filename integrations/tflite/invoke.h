/* Running a partition in TFLite's own tensors. */
#ifndef ULNA_INTEGRATIONS_TFLITE_INVOKE_H
#define ULNA_INTEGRATIONS_TFLITE_INVOKE_H

#include "tflite/partition.h"

/* These fail if `p` is the NULL of a partition that could not be made. */
tfl_status tfl_prepare(tfl_partition *p);
tfl_status tfl_invoke(tfl_partition *p);

#endif
