#include "base/os/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"

enum {
    PERMISSIONS = 0777,
    MOST_DRAFTS = 1000, /* names to try; other threads, or a crash, may have taken some */
};

/* Where the file system allows it, a draft has no name until it is complete, so that a process
 * which dies leaves nothing behind. */
typedef struct draft {
    const char *folder;
    mode_t mode;
    int descriptor;
    char handle[32];  /* the path by which a nameless draft can be given a name */
    const char *path; /* NULL while it has no name */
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

static bool open_nameless(draft *file) {
    file->descriptor = open(file->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, file->mode);
    if (file->descriptor < 0)
        return false;
    snprintf(file->handle, sizeof file->handle, "/proc/self/fd/%d", file->descriptor);
    if (access(file->handle, F_OK) == 0)
        return true;
    close(file->descriptor);
    file->descriptor = -1;
    return false;
}

/* Links a nameless draft to `path`, or else creates the draft there. mkstemp() would not do: it
 * ignores the umask, which cannot be read safely among threads. */
static bool take_name(draft *file, const char *path) {
    if (file->descriptor >= 0)
        return linkat(AT_FDCWD, file->handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    file->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->mode);
    return file->descriptor >= 0;
}

static ulna_status name_draft(draft *file, ulna_arena *arena, ulna_error *error) {
    /* A request to stop waits until the draft has been renamed or removed. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    for (int attempt = 0; !file->path; attempt++) {
        const char *path =
            ulna_arena_format(arena, "%s/" ULNA_DRAFT_PREFIX "%ld-%d" ULNA_DRAFT_SUFFIX,
                              file->folder, (long)getpid(), attempt);
        if (!path)
            return ulna_out_of_memory(error);
        if (take_name(file, path))
            file->path = path;
        else
            ULNA_TRY(check_call(errno == EEXIST && attempt < MOST_DRAFTS, error));
    }
    return ULNA_OK;
}

/* Makes a new name outlast a power cut, where the file system can. */
static void sync_folder(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    fsync(folder);
    close(folder);
}

static ulna_status replace(const char *target, bool is_cache, ulna_fill_fn *fill, void *user,
                           ulna_arena *arena, ulna_error *error) {
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return ulna_fail(error, ULNA_ERROR_IO, "it is %s",
                         S_ISDIR(old.st_mode) ? "a directory" : "not a regular file");
    char *copy = ulna_arena_text(arena, target, strlen(target));
    if (!copy)
        return ulna_out_of_memory(error);
    const mode_t new_mode = is_cache ? S_IRUSR | S_IWUSR : 0666;
    draft file = {.folder = dirname(copy), .mode = exists ? old.st_mode & PERMISSIONS : new_mode};
    if (!open_nameless(&file))
        ULNA_TRY(name_draft(&file, arena, error));
    if (exists)
        fchmod(file.descriptor, file.mode); /* undoes the umask; FAT refuses, and has no need */

    ulna_status status = fill(user, append, &file, error);
    if (status == ULNA_OK && !is_cache)
        status = check_call(fsync(file.descriptor) == 0, error);
    if (status == ULNA_OK && !file.path)
        status = name_draft(&file, arena, error);
    bool is_closed = close(file.descriptor) == 0;
    if (status == ULNA_OK)
        status = check_call(is_closed && rename(file.path, target) == 0, error);
    if (status == ULNA_OK && !is_cache)
        sync_folder(file.folder);
    if (status != ULNA_OK && file.path)
        unlink(file.path);
    return status;
}

static ulna_status write_file(const char *path, bool is_cache, ulna_fill_fn *fill, void *user,
                              ulna_error *error) {
    char linked[PATH_MAX];
    ulna_arena arena = {0};
    sigset_t callers_signals;
    pthread_sigmask(SIG_SETMASK, NULL, &callers_signals);
    ulna_status status = replace(!is_cache && realpath(path, linked) ? linked : path, is_cache,
                                 fill, user, &arena, error);
    pthread_sigmask(SIG_SETMASK, &callers_signals, NULL);
    ulna_arena_release(&arena);
    if (status != ULNA_OK)
        ulna_error_prefix(error, "cannot write '%s'", path);
    return status;
}

ulna_status ulna_write_new_file(const char *path, ulna_fill_fn *fill, void *user,
                                ulna_error *error) {
    return write_file(path, false, fill, user, error);
}

ulna_status ulna_write_cache_file(const char *path, ulna_fill_fn *fill, void *user,
                                  ulna_error *error) {
    return write_file(path, true, fill, user, error);
}
