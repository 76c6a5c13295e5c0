#include "base/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"

static ulna_storage *new_storage(ulna_runtime *runtime) {
    ulna_storage *storage = calloc(1, sizeof *storage);
    if (storage) {
        atomic_init(&storage->references, 1);
        storage->runtime = ulna_runtime_retain(runtime);
    }
    return storage;
}

ulna_status ulna_storage_allocate(ulna_runtime *runtime, size_t size, ulna_storage **storage,
                                  ulna_error *error) {
    ulna_storage *made = new_storage(runtime);
    if (made) {
        made->bytes = ulna_runtime_allocate(runtime, size);
        made->size = size;
    }
    if (!made || !made->bytes) {
        ulna_storage_release(made);
        return ulna_out_of_memory(error);
    }
    *storage = made;
    return ULNA_OK;
}

static ulna_status map_file(int file, ulna_storage *storage, ulna_error *error) {
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return ulna_fail(error, ULNA_ERROR_IO, "%s", strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return ulna_fail(error, ULNA_ERROR_IO, "it is %s",
                         S_ISDIR(facts.st_mode) ? "a directory" : "not a regular file");
    if ((uint64_t)facts.st_size > SIZE_MAX / 2)
        return ulna_fail(error, ULNA_ERROR_LIMIT, "it is too large for this processor's addresses");
    if (facts.st_size == 0)
        return ULNA_OK;
    void *bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return ulna_fail(error, ULNA_ERROR_IO, "%s", strerror(errno));
    storage->bytes = bytes;
    storage->size = (size_t)facts.st_size;
    storage->is_mapped = true;
    const int64_t marks[] = {(int64_t)facts.st_dev, (int64_t)facts.st_ino, facts.st_size,
                             facts.st_mtim.tv_sec,  facts.st_mtim.tv_nsec, facts.st_ctim.tv_sec,
                             facts.st_ctim.tv_nsec};
    storage->identity = ulna_hash(0, marks, sizeof marks);
    return ULNA_OK;
}

ulna_status ulna_storage_map(ulna_runtime *runtime, const char *path, ulna_storage **storage,
                             ulna_error *error) {
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return ulna_fail(error, ULNA_ERROR_IO, "cannot open '%s': %s", path, strerror(errno));
    ulna_storage *made = new_storage(runtime);
    ulna_status status = made ? map_file(file, made, error) : ulna_out_of_memory(error);
    close(file);
    if (status != ULNA_OK) {
        ulna_storage_release(made);
        ulna_error_prefix(error, "cannot read '%s'", path);
        return status;
    }
    *storage = made;
    return ULNA_OK;
}

ulna_storage *ulna_storage_retain(ulna_storage *storage) {
    if (storage)
        atomic_fetch_add(&storage->references, 1);
    return storage;
}

void ulna_storage_release(ulna_storage *storage) {
    if (!storage || atomic_fetch_sub(&storage->references, 1) > 1)
        return;
    if (storage->is_mapped)
        munmap(storage->bytes, storage->size);
    else
        ulna_runtime_free(storage->runtime, storage->bytes, storage->size);
    ulna_runtime_release(storage->runtime);
    free(storage);
}

void ulna_storage_evict(const ulna_storage *storage, const void *start, size_t size) {
    if (!storage || !storage->is_mapped)
        return;
    size_t offset = (size_t)((const uint8_t *)start - storage->bytes);
    size_t into_page = offset % (size_t)sysconf(_SC_PAGESIZE);
    madvise(storage->bytes + offset - into_page, size + into_page, MADV_DONTNEED);
}
