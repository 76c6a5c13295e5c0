#include "files/draft.h"

#include "support/text.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char draft_path[PATH_MAX];
static volatile sig_atomic_t has_draft;

static void discard(void) {
    if (has_draft)
        unlink(draft_path);
    has_draft = false;
}

static void discard_and_end(int signal_number) {
    discard();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void catch_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction before;
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            signal(endings[i], discard_and_end);
    }
}

/* NULL where the file is to be written in place: a device, pipe or link must stay what it is, and
 * a file that may not be written must not be replaced either. */
static FILE *open_draft(const char *path) {
    struct stat old;
    bool exists = lstat(path, &old) == 0;
    if (exists && (!S_ISREG(old.st_mode) || access(path, W_OK) != 0))
        return NULL;
    int folder_length = (int)(basename(path) - path);
    if (snprintf(draft_path, sizeof draft_path, "%.*s.ulna-draft-%d", folder_length, path,
                 (int)getpid()) >= (int)sizeof draft_path)
        return NULL;
    catch_signals();
    has_draft = true; /* first, so that no signal finds a draft that it does not know of */
    FILE *stream = fopen(draft_path, "wbx");
    has_draft = stream != NULL;
    if (stream && exists)
        fchmod(fileno(stream), old.st_mode & ACCESSPERMS);
    return stream;
}

FILE *draft_create(const char *path) {
    FILE *stream = open_draft(path);
    if (!stream)
        stream = fopen(path, "wb");
    if (!stream)
        fail("cannot create %s: %s", path, strerror(errno));
    return stream;
}

void draft_commit(FILE *stream, const char *path) {
    bool has_failed = ferror(stream);
    if (fclose(stream) != 0 || has_failed || (has_draft && rename(draft_path, path) != 0)) {
        int cause = errno;
        discard();
        fail("cannot write %s: %s", path, strerror(cause));
    }
    has_draft = false;
}
