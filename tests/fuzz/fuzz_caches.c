/* The input serves as a cache of packed weights, and as the opencl back end's cached files. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/opencl/gemm/tuning.h"
#include "base/hash.h"
#include "base/os/library.h"
#include "target.h"

enum {
    BUILD_OFFSET = 8,
    KEY = 1,
};

static char folder[] = "/tmp/ulna-fuzz-XXXXXX";
static const ocl_cache cache = {.folder = folder};

static void require(bool condition) {
    if (!condition)
        abort();
}

static void remove_folder(void) {
    unlink(ocl_cache_path(&cache, KEY, "file").text);
    rmdir(folder);
}

static void write_file(const char *path, const uint8_t *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

/* Else only the build that made the seeds would look past their headers. */
static void mend_build(uint8_t *bytes, size_t size) {
    uint64_t build = ulna_build_id();
    if (size >= BUILD_OFFSET + sizeof build)
        memcpy(bytes + BUILD_OFFSET, &build, sizeof build);
}

/* From memory, so that the keys of its weights do not depend on where the file lies. */
static const ulna_graph *demo_graph(void) {
    static uint8_t bytes[1 << 20];
    static ulna_graph *graph;
    if (!graph) {
        FILE *file = fopen(DEMO_MODEL, "rb");
        require(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        require(ulna_graph_load_memory(bytes, size, NULL, &graph, NULL) == ULNA_OK);
    }
    return graph;
}

static uint64_t hash_of_result(const char *cache_path) {
    ulna_model_options options = {.size = sizeof options, .threads = 1, .cache_path = cache_path};
    ulna_model *model = NULL;
    ulna_session *session = NULL;
    require(ulna_graph_compile(demo_graph(), &options, &model, NULL) == ULNA_OK &&
            ulna_session_create(model, NULL, &session, NULL) == ULNA_OK);
    const ulna_value *input = ulna_session_input(session, 0);
    for (size_t i = 0; i < input->size; i++)
        ((uint8_t *)input->data)[i] = (uint8_t)(i * 7);
    require(ulna_session_run(session, NULL) == ULNA_OK);
    const ulna_value *output = ulna_session_output(session, 0);
    uint64_t hash = ulna_hash(0, output->data, output->size);
    ulna_session_release(session);
    ulna_model_release(model);
    return hash;
}

/* As if their checksum held. */
static void try_tiles(const uint8_t *bytes, size_t size) {
    const ocl_device device = {.compute_units = 4, .group_limit = 256, .local_size = 32768};
    ocl_problem problem = {1, 3136, 96, 144, 4, 9, 4, 4, 1, 0};
    for (ocl_tile tile; size >= sizeof tile; size -= sizeof tile, bytes += sizeof tile) {
        memcpy(&tile, bytes, sizeof tile);
        problem.uses_tensor_cores = size % 2;
        require(!ocl_tile_fits(&device, &problem, tile) ||
                ocl_estimate(&device, &problem, tile) > 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static uint64_t expected;
    if (!expected) {
        require(mkdtemp(folder) && atexit(remove_folder) == 0);
        expected = hash_of_result(NULL);
    }
    const ocl_path path = ocl_cache_path(&cache, KEY, "file");
    uint8_t *copy = malloc(size + 1);
    require(copy);
    mend_build(memcpy(copy, bytes, size), size);
    write_file(path.text, copy, size);
    free(copy);

    size_t length;
    free(ocl_cache_read(&cache, KEY, "file", &length));
    try_tiles(bytes, size);
    require(hash_of_result(path.text) == expected);
    return 0;
}
