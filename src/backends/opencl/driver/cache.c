#include "backends/opencl/driver/cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/new_file.h"

#define USUAL_SUBFOLDER "/ulna/opencl"

/* A file is its checksum and then its contents. The checksum starts from the key, so a file that
 * has another's name is damaged too. */
typedef uint64_t checksum;

/* The hash is FNV-1a. */
uint64_t ocl_hash_text(uint64_t hash, const char *text) {
    return ulna_hash(hash, text, strlen(text) + 1);
}

ulna_status ocl_cache_init(ocl_cache *cache, const ocl_device *device, const char *folder,
                           ulna_error *error) {
    cache->seed = ocl_hash_text(0, device->name);
    cache->seed = ocl_hash_text(ocl_hash_text(cache->seed, device->version), device->driver);
    char usual[ULNA_PATH_CAPACITY];
    if (folder ? !*folder : !ulna_find_cache_folder(usual))
        return ULNA_OK;
    const char *root = folder ? folder : usual, *rest = folder ? "" : USUAL_SUBFOLDER;
    const size_t size = strlen(root) + strlen(rest) + 1;
    cache->folder = malloc(size);
    if (!cache->folder)
        return ulna_out_of_memory(error);
    snprintf(cache->folder, size, "%s%s", root, rest);
    return ULNA_OK;
}

void ocl_cache_release(ocl_cache *cache) {
    free(cache->folder);
}

ocl_path ocl_cache_path(const ocl_cache *cache, uint64_t key, const char *extension) {
    ocl_path path;
    snprintf(path.text, sizeof path.text, "%s/%016" PRIx64 ".%s", cache->folder, key, extension);
    return path;
}

/* Checks a whole file, and moves its contents to its start. */
static bool unwrap(uint8_t *bytes, uint64_t key, size_t *size) {
    checksum sum = 0;
    if (*size <= sizeof sum)
        return false;
    memcpy(&sum, bytes, sizeof sum);
    *size -= sizeof sum;
    memmove(bytes, bytes + sizeof sum, *size);
    return sum == ulna_hash(key, bytes, *size);
}

void *ocl_cache_read(const ocl_cache *cache, uint64_t key, const char *extension, size_t *size) {
    if (!cache->folder)
        return NULL;
    const ocl_path path = ocl_cache_path(cache, key, extension);
    uint8_t *bytes = ulna_read_small_file(path.text, INT_MAX, size);
    if (!bytes || !unwrap(bytes, key, size)) {
        free(bytes);
        return NULL;
    }
    ulna_touch_file(path.text); /* pruning goes by this, as many systems keep no time of access */
    return bytes;
}

typedef struct contents {
    checksum sum;
    const void *bytes;
    size_t size;
} contents;

static ulna_status write_contents(void *user, ulna_sink_fn *write, void *file, ulna_error *error) {
    const contents *c = user;
    ULNA_TRY(write(file, &c->sum, sizeof c->sum, error));
    return write(file, c->bytes, c->size, error);
}

ulna_status ocl_cache_write(const ocl_cache *cache, uint64_t key, const char *extension,
                            const void *bytes, size_t size, ulna_error *error) {
    if (!cache->folder)
        return ulna_fail(error, ULNA_ERROR_IO, "there is no cache folder; set 'opencl.cache'");
    ulna_make_folders(cache->folder);
    contents c = {ulna_hash(key, bytes, size), bytes, size};
    return ulna_write_cache_file(ocl_cache_path(cache, key, extension).text, write_contents, &c,
                                 error);
}
