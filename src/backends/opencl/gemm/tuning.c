#include "backends/opencl/gemm/tuning.h"

#include <stdlib.h>
#include <string.h>

#define EXTENSION "tiles"

/* Measurements hold only for the kernels that they were made with. */
static uint64_t key_of(const ocl_tuning *tuning) {
    uint64_t key = ulna_hash(tuning->cache->seed, &(size_t){sizeof(ocl_choice)}, sizeof(size_t));
    for (int i = 0; i < 4; i++)
        key = ocl_hash_sources(key, &ocl_gemm_kernels[i / 2][i % 2]);
    return key;
}

static bool is_same(const ocl_problem *a, const ocl_problem *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static const ocl_choice *find(const ocl_choice *choices, size_t count, const ocl_problem *problem) {
    for (size_t i = 0; i < count; i++)
        if (is_same(&choices[i].problem, problem))
            return &choices[i];
    return NULL;
}

static ocl_choice *read_saved(const ocl_tuning *tuning, size_t *count) {
    size_t size = 0;
    ocl_choice *choices = ocl_cache_read(tuning->cache, key_of(tuning), EXTENSION, &size);
    *count = choices ? size / sizeof *choices : 0;
    return choices;
}

void ocl_tuning_init(ocl_tuning *tuning, const ocl_device *device, const ocl_cache *cache) {
    tuning->device = device;
    tuning->cache = cache;
    ulna_mutex_init(&tuning->lock);
}

void ocl_tuning_release(ocl_tuning *tuning) {
    free(tuning->saved);
    ulna_arena_release(&tuning->arena);
    ulna_mutex_destroy(&tuning->lock);
}

void ocl_tuning_load(ocl_tuning *tuning, ulna_opencl_tuner *tuner) {
    tuning->saved = read_saved(tuning, &tuning->saved_count);
    tuning->has_tuner = tuner != NULL;
    if (tuner) {
        tuner->tune = ocl_tune;
        tuner->instance = tuning;
    }
}

ulna_status ocl_tuning_save(ocl_tuning *tuning, const ocl_choice *choices, size_t count,
                            ulna_error *error) {
    size_t old_count = 0, total = count;
    ocl_choice *old = read_saved(tuning, &old_count);
    ocl_choice *all = calloc(count + old_count + 1, sizeof *all);
    for (size_t i = 0; all && i < count; i++)
        all[i] = choices[i];
    for (size_t i = 0; all && i < old_count; i++)
        if (!find(choices, count, &old[i].problem))
            all[total++] = old[i];
    ulna_status status = all ? ocl_cache_write(tuning->cache, key_of(tuning), EXTENSION, all,
                                               total * sizeof *all, error)
                             : ulna_out_of_memory(error);
    if (status == ULNA_OK)
        tuning->path = ocl_cache_path(tuning->cache, key_of(tuning), EXTENSION);
    free(all);
    free(old);
    return status;
}

static ocl_tile choose_for_device(ocl_tuning *tuning, const ocl_problem *problem) {
    if (ocl_tile_fits(tuning->device, problem, tuning->forced))
        return tuning->forced;
    const ocl_choice *saved = find(tuning->saved, tuning->saved_count, problem);
    if (saved && ocl_tile_fits(tuning->device, problem, saved->tile))
        return saved->tile;

    /* A default takes a search, which each reshape would otherwise repeat. */
    uint64_t hash = ulna_hash(tuning->cache->seed, problem, sizeof *problem);
    ocl_choice *recent = &tuning->recent[(hash >> 32) % OCL_RECENT_DEFAULTS];
    ulna_mutex_lock(&tuning->lock);
    ocl_choice choice = *recent;
    ulna_mutex_unlock(&tuning->lock);
    if (!is_same(&choice.problem, problem)) {
        choice = (ocl_choice){*problem, ocl_default_tile(tuning->device, problem), 0};
        ulna_mutex_lock(&tuning->lock);
        *recent = choice;
        ulna_mutex_unlock(&tuning->lock);
    }
    return choice.tile;
}

ocl_tile ocl_choose_tile(ocl_tuning *tuning, const ocl_problem *problem, size_t group_limit) {
    ocl_tile tile = choose_for_device(tuning, problem);
    ocl_device narrower = *tuning->device;
    narrower.group_limit = group_limit;
    return ocl_tile_fits(&narrower, problem, tile) ? tile : ocl_default_tile(&narrower, problem);
}

static bool record(ocl_tuning *tuning, const ocl_problem *problem, const ocl_launch *launch) {
    for (size_t i = 0; i < tuning->target_count; i++) {
        if (is_same(&tuning->targets[i].problem, problem)) {
            tuning->targets[i].use_count++;
            /* The tuner starts from the tile in use, which may have had to shrink. */
            size_t *threads = &tuning->targets[i].launch.local[0];
            *threads = launch->local[0] < *threads ? launch->local[0] : *threads;
            return true;
        }
    }
    ocl_tuning_target target = {*problem, *launch, 1};
    target.launch.definitions =
        ulna_arena_text(&tuning->arena, launch->definitions, launch->definitions_size);
    return target.launch.definitions &&
           ULNA_APPEND(&tuning->arena, tuning->targets, tuning->target_count, target);
}

ulna_status ocl_tuning_record(ocl_tuning *tuning, const ocl_problem *problem,
                              const ocl_launch *launch, ulna_error *error) {
    ulna_mutex_lock(&tuning->lock);
    bool is_done = !tuning->has_tuner || record(tuning, problem, launch);
    ulna_mutex_unlock(&tuning->lock);
    return is_done ? ULNA_OK : ulna_out_of_memory(error);
}
