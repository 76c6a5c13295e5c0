/* Building programs. A model builds each one once, and the cache spares later models even that. */
#ifndef ULNA_OPENCL_DRIVER_PROGRAMS_H
#define ULNA_OPENCL_DRIVER_PROGRAMS_H

#include <stdatomic.h>

#include "backends/opencl/driver/cache.h"
#include "backends/opencl/driver/kernels.h"
#include "base/os/threads.h"

/* All that decides a program's source. `tuned_definitions` is the part that tuning varies. */
typedef struct ocl_program_source {
    const ocl_kernel *kernel;
    const char *definitions, *tuned_definitions;
} ocl_program_source;

/* A model's programs. Any thread may ask for one. */
typedef struct ocl_programs {
    const ocl_device *device;
    const ocl_cache *cache;
    ulna_mutex build_lock; /* for a driver that must build one at a time */
    atomic_size_t built_count, loaded_count;
    ulna_mutex lock; /* guards the rest */
    struct ocl_program *newest;
    ulna_error cache_error; /* the last failure to save one */
} ocl_programs;

void ocl_programs_init(ocl_programs *programs, const ocl_device *device, const ocl_cache *cache);
void ocl_programs_release(ocl_programs *programs);

/* The program lasts until ocl_programs_release(). */
ulna_status ocl_programs_get(ocl_programs *programs, ocl_program_source source, cl_program *program,
                             ulna_error *error);
uint64_t ocl_hash_sources(uint64_t hash, const ocl_kernel *kernel);
/* Builds a program that is not cached, for the caller to release. */
ulna_status ocl_build_program(const ocl_device *device, ocl_program_source source,
                              cl_program *program, ulna_error *error);

#endif
