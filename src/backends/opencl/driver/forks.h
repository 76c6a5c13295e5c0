/* A driver's threads and locks do not survive fork(), so in a child any call to it may hang. */
#ifndef ULNA_OPENCL_DRIVER_FORKS_H
#define ULNA_OPENCL_DRIVER_FORKS_H

#include "backends/opencl/driver/errors.h"

/* Call this before the driver is first used. */
void ocl_watch_forks(void);
/* Is this a child of a process that had used the driver? Its objects are then never released. */
bool ocl_is_forked(void);
ulna_status ocl_refuse_if_forked(ulna_error *error);

#endif
