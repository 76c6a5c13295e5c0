#include "base/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"

enum {
    PERMISSIONS = 0777,
    MOST_DRAFTS = 1000,
};

typedef struct draft {
    const char *folder;
    const char *path;
    int descriptor;
} draft;

static ulna_status check_call(bool has_succeeded, ulna_error *error) {
    return has_succeeded ? ULNA_OK : ulna_fail(error, ULNA_ERROR_IO, "%s", strerror(errno));
}

static ulna_status append(void *user, const void *bytes, size_t size, ulna_error *error) {
    const draft *file = user;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file->descriptor, (const char *)bytes + done, size - done);
        ULNA_TRY(check_call(written >= 0 || errno == EINTR, error));
        done += written > 0 ? (size_t)written : 0;
    }
    return ULNA_OK;
}

/* mkstemp() would not do: it ignores the umask, which cannot be read safely among threads. */
static ulna_status open_draft(draft *file, const char *target, mode_t mode, ulna_arena *arena,
                              ulna_error *error) {
    char *copy = ulna_arena_text(arena, target, strlen(target));
    if (!copy)
        return ulna_out_of_memory(error);
    file->folder = dirname(copy);
    int attempt = 0;
    do {
        file->path =
            ulna_arena_format(arena, "%s/ulna-%ld-%d.part", file->folder, (long)getpid(), attempt);
        if (!file->path)
            return ulna_out_of_memory(error);
        file->descriptor = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (file->descriptor < 0 && errno == EEXIST && ++attempt < MOST_DRAFTS);
    return check_call(file->descriptor >= 0, error);
}

/* Makes a new name outlast a power cut, where the file system can. */
static void sync_folder(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    fsync(folder);
    close(folder);
}

static ulna_status replace(const char *target, ulna_fill_fn *fill, void *user, ulna_arena *arena,
                           ulna_error *error) {
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return ulna_fail(error, ULNA_ERROR_IO, "it is %s",
                         S_ISDIR(old.st_mode) ? "a directory" : "not a regular file");
    mode_t mode = exists ? old.st_mode & PERMISSIONS : 0666;
    draft file;
    ULNA_TRY(open_draft(&file, target, mode, arena, error));
    if (exists)
        fchmod(file.descriptor, mode); /* undoes the umask; FAT refuses, and has no permissions */

    ulna_status status = fill(user, append, &file, error);
    if (status == ULNA_OK)
        status = check_call(fsync(file.descriptor) == 0, error);
    bool is_closed = close(file.descriptor) == 0;
    if (status == ULNA_OK)
        status = check_call(is_closed && rename(file.path, target) == 0, error);
    if (status == ULNA_OK)
        sync_folder(file.folder);
    else
        unlink(file.path);
    return status;
}

ulna_status ulna_write_new_file(const char *path, ulna_fill_fn *fill, void *user,
                                ulna_error *error) {
    char linked[PATH_MAX];
    ulna_arena arena = {0};
    ulna_status status = replace(realpath(path, linked) ? linked : path, fill, user, &arena, error);
    ulna_arena_release(&arena);
    if (status != ULNA_OK)
        ulna_error_prefix(error, "cannot write '%s'", path);
    return status;
}
