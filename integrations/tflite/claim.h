/* Choosing the nodes that Ulna runs. */
#ifndef ULNA_INTEGRATIONS_TFLITE_CLAIM_H
#define ULNA_INTEGRATIONS_TFLITE_CLAIM_H

#include "tflite/host.h"
#include "tflite/settings.h"

/* Gives the nodes of TFLite's execution plan that Ulna can run, for the caller to free(), and logs
 * why it leaves the others. Gives NULL after reporting a failure. */
tfl_ints *tfl_claim(const tfl_host *host, const tfl_settings *settings,
                    const tfl_ints *execution_plan);

#endif
