/* Files that outlast the process. Each has a 64-bit key, and is whole or else ignored. */
#ifndef ULNA_OPENCL_DRIVER_CACHE_H
#define ULNA_OPENCL_DRIVER_CACHE_H

#include "backends/opencl/driver/device.h"
#include "base/hash.h"
#include "base/os/cache_files.h"

typedef struct ocl_cache {
    char *folder;  /* NULL if nothing is kept */
    uint64_t seed; /* a hash of the device and its driver, from which every key starts */
} ocl_cache;

typedef struct ocl_path {
    char text[ULNA_PATH_CAPACITY];
} ocl_path;

uint64_t ocl_hash_text(uint64_t hash, const char *text);

/* A `folder` of NULL means the user's usual one, and "" means no cache. */
ulna_status ocl_cache_init(ocl_cache *cache, const ocl_device *device, const char *folder,
                           ulna_error *error);
void ocl_cache_release(ocl_cache *cache);

ocl_path ocl_cache_path(const ocl_cache *cache, uint64_t key, const char *extension);
/* Gives memory to free, or NULL if the file is missing or damaged. */
void *ocl_cache_read(const ocl_cache *cache, uint64_t key, const char *extension, size_t *size);
/* Replaces the file atomically. */
ulna_status ocl_cache_write(const ocl_cache *cache, uint64_t key, const char *extension,
                            const void *bytes, size_t size, ulna_error *error);

#endif
