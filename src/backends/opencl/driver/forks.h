/* A driver's threads and locks do not survive fork(), so in the child of a process that has used
 * it, any call to it may hang. Such a child gets errors, and never releases the driver's objects.
 */
#ifndef ULNA_OPENCL_DRIVER_FORKS_H
#define ULNA_OPENCL_DRIVER_FORKS_H

#include "backends/opencl/driver/errors.h"
#include "base/os/forks.h"

ulna_status ocl_refuse_if_forked(ulna_error *error);

#endif
