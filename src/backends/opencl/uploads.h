/* The packed weights that a model keeps on the device. */
#ifndef ULNA_OPENCL_UPLOADS_H
#define ULNA_OPENCL_UPLOADS_H

#include "backends/opencl/backend.h"

/* `key` is a hash of all that decides the bytes, or 0 if nobody will look for them. */
ulna_status ocl_upload(ocl_backend *backend, uint64_t key, void *bytes, size_t size, cl_mem *buffer,
                       ulna_error *error);
/* A decoder's graphs all have the same weights, and its embedding may be its last layer too. This
 * gives those that are there already, or NULL. */
cl_mem ocl_find_upload(const ocl_backend *backend, uint64_t key);
/* Releases all but the first `kept`. */
void ocl_release_weights(ocl_backend *backend, size_t kept);

#endif
