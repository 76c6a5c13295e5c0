/* Models, compilations and memory descriptions can be changed until they are finished, and used
 * only afterwards. A call at the wrong stage gives BAD_STATE. */
#ifndef ULNA_INTEGRATIONS_NNAPI_STAGE_H
#define ULNA_INTEGRATIONS_NNAPI_STAGE_H

#include "nnapi/result.h"

typedef enum nn_stage {
    NN_UNFINISHED,
    NN_FINISHED,
    NN_FAILED,
} nn_stage;

static inline int nn_require_unfinished(nn_stage stage, const char *what) {
    return stage == NN_UNFINISHED
               ? NN_OK
               : nn_fail(BAD_STATE, "the %s is finished, so it cannot change", what);
}

static inline int nn_require_finished(nn_stage stage, const char *what) {
    return stage == NN_FINISHED
               ? NN_OK
               : nn_fail(BAD_STATE, "the %s is unfinished, or failed to finish", what);
}

#endif
