/* Starting Ulna's own threads. */
#ifndef ULNA_BASE_THREADS_H
#define ULNA_BASE_THREADS_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The thread blocks all signals: the application's are for its own threads. */
static inline bool ulna_thread_start(pthread_t *thread, void *(*body)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool has_started = pthread_create(thread, NULL, body, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return has_started;
}

#endif
