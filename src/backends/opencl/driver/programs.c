#include "backends/opencl/driver/programs.h"

#include <stdlib.h>
#include <string.h>

#include "backends/opencl/driver/pruning.h"

#define EXTENSION "program"

typedef struct ocl_program {
    uint64_t key;
    ulna_mutex lock; /* guards the handle, and is held while that is made */
    cl_program handle;
    struct ocl_program *older;
} ocl_program;

typedef struct text_list {
    const char *at[4 + OCL_MAX_SOURCES];
    cl_uint count;
} text_list;

static text_list texts_of(ocl_program_source source) {
    text_list texts = {
        {source.definitions, source.tuned_definitions, ocl_source_tensor, ocl_source_epilogue}, 4};
    for (int i = 0; i < OCL_MAX_SOURCES && source.kernel->sources[i]; i++)
        texts.at[texts.count++] = source.kernel->sources[i];
    return texts;
}

/* Without -w, some drivers print their warnings. */
static const char *options_for(const ocl_device *device) {
    return device->divides_exactly ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                   : "-cl-std=CL1.2 -w";
}

uint64_t ocl_hash_sources(uint64_t hash, const ocl_kernel *kernel) {
    for (int i = 0; i < OCL_MAX_SOURCES && kernel->sources[i]; i++)
        hash = ocl_hash_text(hash, kernel->sources[i]);
    return hash;
}

static uint64_t key_of(const ocl_programs *programs, ocl_program_source source) {
    text_list texts = texts_of(source);
    uint64_t key = ocl_hash_text(programs->cache->seed, options_for(programs->device));
    for (cl_uint i = 0; i < texts.count; i++)
        key = ocl_hash_text(key, texts.at[i]);
    return key;
}

/* Appends the build log's first line with an error. */
static void append_log(const ocl_device *device, cl_program program, ulna_error *error) {
    size_t size = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *first = log && strstr(log, "error") ? strstr(log, "error") : log;
    if (first && *first)
        ulna_error_append(error, ": %.*s", (int)strcspn(first, "\n"), first);
    free(log);
}

ulna_status ocl_build_program(const ocl_device *device, ocl_program_source source,
                              cl_program *program, ulna_error *error) {
    text_list texts = texts_of(source);
    cl_int code = CL_SUCCESS;
    *program = clCreateProgramWithSource(device->context, texts.count, texts.at, NULL, &code);
    ULNA_TRY(ocl_check(code, "make a program", error));
    code = clBuildProgram(*program, 1, &device->id, options_for(device), NULL, NULL);
    ulna_status status = ocl_check(code, "build it", error);
    if (status != ULNA_OK) {
        ulna_error_prefix(error, "kernel '%s'", source.kernel->name);
        append_log(device, *program, error);
        clReleaseProgram(*program);
        *program = NULL;
    }
    return status;
}

/* Loads a program from the cache. Gives NULL if there is none, or the driver refuses it. */
static cl_program load(const ocl_programs *programs, uint64_t key) {
    const ocl_device *device = programs->device;
    size_t size = 0;
    unsigned char *binary = ocl_cache_read(programs->cache, key, EXTENSION, &size);
    if (!binary)
        return NULL;
    cl_program program = clCreateProgramWithBinary(device->context, 1, &device->id, &size,
                                                   (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    if (!program ||
        clBuildProgram(program, 1, &device->id, options_for(device), NULL, NULL) == CL_SUCCESS)
        return program;
    clReleaseProgram(program);
    return NULL;
}

/* A program has a binary for each device of its context, and only ours is not empty. */
static ulna_status save(const ocl_programs *programs, uint64_t key, cl_program program,
                        ulna_error *error) {
    enum {
        MAX_BINARIES = 32
    };
    size_t sizes[MAX_BINARIES] = {0}, list_size = 0, own = 0;
    ULNA_TRY(ocl_check(
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &list_size),
        "get a program's binary", error));
    while (own < MAX_BINARIES && sizes[own] == 0)
        own++;
    if (own == MAX_BINARIES)
        return ulna_fail(error, ULNA_ERROR_BACKEND, "the driver gives no binaries");
    unsigned char *binaries[MAX_BINARIES] = {NULL};
    binaries[own] = malloc(sizes[own]);
    if (!binaries[own])
        return ulna_out_of_memory(error);
    ulna_status status =
        ocl_check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, list_size, binaries, NULL),
                  "get a program's binary", error);
    if (status == ULNA_OK)
        status = ocl_cache_write(programs->cache, key, EXTENSION, binaries[own], sizes[own], error);
    free(binaries[own]);
    return status;
}

static ulna_status load_or_build(ocl_programs *programs, ocl_program_source source,
                                 ocl_program *entry, ulna_error *error) {
    entry->handle = load(programs, entry->key);
    if (entry->handle) {
        programs->loaded_count++;
        return ULNA_OK;
    }
    ULNA_TRY(ocl_build_program(programs->device, source, &entry->handle, error));
    programs->built_count++;
    ulna_mutex_lock(&programs->lock);
    if (programs->cache->folder &&
        save(programs, entry->key, entry->handle, &programs->cache_error) == ULNA_OK)
        ocl_cache_prune(programs->cache, EXTENSION);
    ulna_mutex_unlock(&programs->lock);
    return ULNA_OK;
}

/* Gives NULL if memory has run out. */
static ocl_program *find_or_add(ocl_programs *programs, uint64_t key) {
    ulna_mutex_lock(&programs->lock);
    ocl_program *entry = programs->newest;
    while (entry && entry->key != key)
        entry = entry->older;
    if (!entry && (entry = malloc(sizeof *entry))) {
        *entry = (ocl_program){.key = key, .older = programs->newest};
        ulna_mutex_init(&entry->lock);
        programs->newest = entry;
    }
    ulna_mutex_unlock(&programs->lock);
    return entry;
}

ulna_status ocl_programs_get(ocl_programs *programs, ocl_program_source source, cl_program *program,
                             ulna_error *error) {
    ocl_program *entry = find_or_add(programs, key_of(programs, source));
    if (!entry)
        return ulna_out_of_memory(error);
    ulna_mutex *turn = programs->device->builds_side_by_side ? &entry->lock : &programs->build_lock;
    ulna_mutex_lock(turn);
    ulna_status status = entry->handle ? ULNA_OK : load_or_build(programs, source, entry, error);
    *program = entry->handle;
    ulna_mutex_unlock(turn);
    return status;
}

void ocl_programs_init(ocl_programs *programs, const ocl_device *device, const ocl_cache *cache) {
    programs->device = device;
    programs->cache = cache;
    ulna_mutex_init(&programs->lock);
    ulna_mutex_init(&programs->build_lock);
}

void ocl_programs_release(ocl_programs *programs) {
    for (ocl_program *entry = programs->newest, *older; entry; entry = older) {
        older = entry->older;
        if (entry->handle)
            clReleaseProgram(entry->handle);
        ulna_mutex_destroy(&entry->lock);
        free(entry);
    }
    ulna_mutex_destroy(&programs->lock);
    ulna_mutex_destroy(&programs->build_lock);
}
