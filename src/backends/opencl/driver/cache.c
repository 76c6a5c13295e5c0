#include "backends/opencl/driver/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* A file is its checksum and then its contents. The checksum starts from the key, so a file that
 * has another's name is damaged too. */
typedef uint64_t checksum;

/* FNV-1a */
uint64_t ocl_hash(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

uint64_t ocl_hash_text(uint64_t hash, const char *text) {
    return ocl_hash(hash, text, strlen(text) + 1);
}

ulna_status ocl_cache_open(ocl_cache *cache, const ocl_device *device, const char *folder,
                           ulna_error *error) {
    cache->seed = ocl_hash_text(0xcbf29ce484222325U, device->name);
    cache->seed = ocl_hash_text(ocl_hash_text(cache->seed, device->version), device->driver);
    /* The files hold code, so a set-user-ID program must not let its caller choose them. */
    const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    bool has_caches = caches && caches[0] == '/';
    const char *root = folder ? folder : has_caches ? caches : home;
    const char *rest = folder ? "" : has_caches ? "/ulna/opencl" : "/.cache/ulna/opencl";
    if (root && *root && asprintf(&cache->folder, "%s%s", root, rest) < 0) {
        cache->folder = NULL;
        return ulna_out_of_memory(error);
    }
    return ULNA_OK;
}

void ocl_cache_close(ocl_cache *cache) {
    free(cache->folder);
}

ocl_path ocl_cache_path(const ocl_cache *cache, uint64_t key, const char *extension) {
    ocl_path path;
    snprintf(path.text, sizeof path.text, "%s/%016" PRIx64 ".%s", cache->folder, key, extension);
    return path;
}

static void *read_checked(int file, uint64_t key, size_t *size) {
    struct stat facts;
    checksum sum = 0;
    if (fstat(file, &facts) != 0 || facts.st_size <= (off_t)sizeof sum || facts.st_size > INT_MAX)
        return NULL;
    *size = (size_t)facts.st_size - sizeof sum;
    void *bytes = malloc(*size);
    struct iovec parts[] = {{&sum, sizeof sum}, {bytes, *size}};
    if (bytes && readv(file, parts, 2) == facts.st_size && sum == ocl_hash(key, bytes, *size))
        return bytes;
    free(bytes);
    return NULL;
}

void *ocl_cache_read(const ocl_cache *cache, uint64_t key, const char *extension, size_t *size) {
    if (!cache->folder)
        return NULL;
    int file = open(ocl_cache_path(cache, key, extension).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    void *bytes = read_checked(file, key, size);
    if (bytes)
        futimens(file, NULL); /* pruning goes by this, as many systems keep no time of access */
    close(file);
    return bytes;
}

/* Any failure shows when the file is made. */
static void make_folders_above(ocl_path path) {
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path.text, S_IRWXU);
        *slash = '/';
    }
}

static bool write_checked(int file, uint64_t key, const void *bytes, size_t size) {
    checksum sum = ocl_hash(key, bytes, size);
    struct iovec parts[] = {{&sum, sizeof sum}, {(void *)bytes, size}};
    errno = ENOSPC; /* for a short write, which sets none */
    bool is_written = writev(file, parts, 2) == (ssize_t)(sizeof sum + size);
    return close(file) == 0 && is_written;
}

ulna_status ocl_cache_write(const ocl_cache *cache, uint64_t key, const char *extension,
                            const void *bytes, size_t size, ulna_error *error) {
    if (!cache->folder)
        return ulna_fail(error, ULNA_ERROR_IO, "there is no cache folder; set 'opencl.cache'");
    ocl_path draft = ocl_cache_path(cache, key, OCL_DRAFT "XXXXXX");
    make_folders_above(draft);
    int file = mkostemp(draft.text, O_CLOEXEC);
    if (file >= 0 && write_checked(file, key, bytes, size) &&
        rename(draft.text, ocl_cache_path(cache, key, extension).text) == 0)
        return ULNA_OK;
    ulna_error_set(error, ULNA_ERROR_IO, "cannot write to %s: %s", cache->folder, strerror(errno));
    if (file >= 0)
        unlink(draft.text);
    return ULNA_ERROR_IO;
}
