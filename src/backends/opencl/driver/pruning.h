/* Keeping the cache's programs within a size. */
#ifndef ULNA_OPENCL_DRIVER_PRUNING_H
#define ULNA_OPENCL_DRIVER_PRUNING_H

#include "backends/opencl/driver/cache.h"

/* Deletes the least recently used files with this extension until the rest fit, and drafts that
 * were abandoned. Files that the cache has not named are left alone. Failures are ignored. */
void ocl_cache_prune(const ocl_cache *cache, const char *extension);

#endif
