/* The opencl back end's handles. It is a plug-in, so this header declares no functions.
 *
 * In ulna_model_options:
 *     "opencl.context"  a cl_context to work in
 *     "opencl.device"   a cl_device_id, which must be one of that context's
 *     "opencl.tuner"    a ulna_opencl_tuner
 * In ulna_session_options:
 *     "opencl.queue"    an in-order cl_command_queue of that context and device
 * A cl_mem is imported as a ULNA_EXTERNAL_HANDLE. The back end retains each of OpenCL's objects.
 */
#ifndef ULNA_OPENCL_H
#define ULNA_OPENCL_H

#include <ulna/ulna.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `share` rises from 0 to 1. */
typedef void ulna_opencl_progress_fn(void *user, double share);

/* Open a model with this handle, run it once for each shape that matters, and then call tune()
 * while no session runs. The results are saved for the models that are opened afterwards. */
typedef struct ulna_opencl_tuner {
    size_t size;
    double seconds; /* no further trial starts after this long */
    ulna_opencl_progress_fn *progress;
    void *user;

    /* Set when the model opens, unless the back end cannot start. Valid while the model lives. */
    ulna_status (*tune)(struct ulna_opencl_tuner *tuner, ulna_error *error);
    void *instance;

    /* Set by tune(). */
    size_t layer_count; /* that can be tuned; those that are alike count once */
    size_t improved_count;
    size_t trial_count;
    const char *path; /* of the saved results; valid while the model lives */
} ulna_opencl_tuner;

#ifdef __cplusplus
}
#endif

#endif
