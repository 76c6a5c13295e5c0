#include "base/os/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"

static uint64_t file_of(const struct stat *facts) {
    const uint64_t marks[] = {facts->st_dev, facts->st_ino};
    return ulna_hash(0, marks, sizeof marks);
}

static uint64_t add_time(uint64_t hash, struct timespec time) {
    const int64_t marks[] = {time.tv_sec, time.tv_nsec};
    return ulna_hash(hash, marks, sizeof marks);
}

/* The time of the last change of status is left out, since a new name or owner moves it too. */
static uint64_t revision_of(const struct stat *facts) {
    return add_time((uint64_t)facts->st_size, facts->st_mtim);
}

static ulna_status map(int descriptor, ulna_mapping *mapping, ulna_error *error) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0)
        return ulna_fail(error, ULNA_ERROR_IO, "%s", strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return ulna_fail(error, ULNA_ERROR_IO, "it is %s",
                         S_ISDIR(facts.st_mode) ? "a directory" : "not a regular file");
    if ((uint64_t)facts.st_size > SIZE_MAX / 2)
        return ulna_fail(error, ULNA_ERROR_LIMIT, "it is too large for this processor's addresses");
    mapping->file = file_of(&facts);
    mapping->revision = revision_of(&facts);
    mapping->identity = add_time(mapping->file ^ mapping->revision, facts.st_ctim);
    if (facts.st_size == 0)
        return ULNA_OK;
    void *bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return errno == ENOMEM ? ulna_out_of_memory(error)
                               : ulna_fail(error, ULNA_ERROR_IO, "%s", strerror(errno));
    mapping->bytes = bytes;
    mapping->size = (size_t)facts.st_size;
    return ULNA_OK;
}

ulna_status ulna_mapping_open(const char *path, ulna_mapping **mapping, ulna_error *error) {
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return ulna_fail(error, ULNA_ERROR_IO, "cannot open '%s': %s", path, strerror(errno));
    size_t path_size = strlen(path) + 1;
    ulna_mapping *made = calloc(1, sizeof *made + path_size);
    ulna_status status = made ? map(descriptor, made, error) : ulna_out_of_memory(error);
    close(descriptor);
    if (status != ULNA_OK) {
        free(made);
        ulna_error_prefix(error, "cannot read '%s'", path);
        return status;
    }
    memcpy(made->path, path, path_size);
    *mapping = made;
    return ULNA_OK;
}

void ulna_mapping_close(ulna_mapping *mapping) {
    if (mapping && mapping->bytes)
        munmap(mapping->bytes, mapping->size);
    free(mapping);
}

bool ulna_mapping_has_changed(const ulna_mapping *mapping) {
    struct stat facts;
    return stat(mapping->path, &facts) == 0 && file_of(&facts) == mapping->file &&
           revision_of(&facts) != mapping->revision;
}

void ulna_mapping_evict(const ulna_mapping *mapping) {
    madvise(mapping->bytes, mapping->size, MADV_DONTNEED);
}
