#include "base/os/forks.h"

#include <pthread.h>

static bool is_forked;

static void enter_child(void) {
    is_forked = true;
}

static void add_handler(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

void ulna_watch_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_handler);
}

bool ulna_is_forked(void) {
    return is_forked;
}
