#include "backends/opencl/driver/forks.h"

#include <pthread.h>

/* The driver stays loaded for the life of the process. So does the plug-in, to keep this. */
static bool is_forked;

static void enter_child(void) {
    is_forked = true;
}

static void add_handler(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

void ocl_watch_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_handler);
}

bool ocl_is_forked(void) {
    return is_forked;
}

ulna_status ocl_refuse_if_forked(ulna_error *error) {
    if (!is_forked)
        return ULNA_OK;
    return ulna_fail(error, ULNA_ERROR_BACKEND,
                     "OpenCL cannot be used in a forked child of a process that has used it; fork "
                     "before the first use, or spawn a new process");
}
