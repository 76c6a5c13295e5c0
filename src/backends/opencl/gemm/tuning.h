/* The tiles that have been chosen for a device, and the GEMMs that a tuner could improve. */
#ifndef ULNA_OPENCL_GEMM_TUNING_H
#define ULNA_OPENCL_GEMM_TUNING_H

#include <ulna/opencl.h>

#include "backends/opencl/gemm/tiles.h"
#include "base/arena.h"

enum {
    OCL_RECENT_DEFAULTS = 512 /* several times the distinct GEMMs of a network, so few collide */
};

/* A problem's tile, in the form that is saved in the cache. */
typedef struct ocl_choice {
    ocl_problem problem;
    ocl_tile tile;
    uint8_t padding;
} ocl_choice;

/* A problem to tune, with a copy of one of its launches that refers to no session's memory. */
typedef struct ocl_tuning_target {
    ocl_problem problem;
    ocl_launch launch;
    size_t use_count;
} ocl_tuning_target;

typedef struct ocl_tuning {
    const ocl_device *device;
    const ocl_cache *cache;
    ocl_tile forced; /* all zeros, unless the user has named one */
    ocl_choice *saved;
    size_t saved_count;
    bool has_tuner;
    ocl_path path;

    ulna_mutex lock; /* guards the rest */
    ulna_arena arena;
    ocl_choice recent[OCL_RECENT_DEFAULTS]; /* default tiles, indexed by hash */
    ocl_tuning_target *targets;
    size_t target_count;
} ocl_tuning;

void ocl_tuning_init(ocl_tuning *tuning, const ocl_device *device, const ocl_cache *cache);
void ocl_tuning_release(ocl_tuning *tuning);

/* Reads the saved choices, once the cache is set up. `tuner` may be NULL. */
void ocl_tuning_load(ocl_tuning *tuning, ulna_opencl_tuner *tuner);
/* Saves `choices`, and keeps those for other problems that the file has by now. */
ulna_status ocl_tuning_save(ocl_tuning *tuning, const ocl_choice *choices, size_t count,
                            ulna_error *error);

ocl_tile ocl_choose_tile(ocl_tuning *tuning, const ocl_problem *problem, size_t group_limit);
/* Records an ended launch as a target, if there is a tuner. */
ulna_status ocl_tuning_record(ocl_tuning *tuning, const ocl_problem *problem,
                              const ocl_launch *launch, ulna_error *error);

/* Implements ulna_opencl_tuner.tune(). */
ulna_status ocl_tune(ulna_opencl_tuner *tuner, ulna_error *error);

#endif
