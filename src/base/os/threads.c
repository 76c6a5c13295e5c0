#include "base/os/threads.h"

#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

bool ulna_thread_start(ulna_thread *thread, void *(*body)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool has_started = pthread_create(thread, NULL, body, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return has_started;
}

void ulna_thread_join(ulna_thread thread) {
    pthread_join(thread, NULL);
}

void ulna_thread_yield(void) {
    sched_yield();
}

uint32_t ulna_process_id(void) {
    return (uint32_t)getpid();
}

void ulna_mutex_init(ulna_mutex *mutex) {
    pthread_mutex_init(mutex, NULL);
}

void ulna_mutex_destroy(ulna_mutex *mutex) {
    pthread_mutex_destroy(mutex);
}

void ulna_mutex_lock(ulna_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

void ulna_mutex_unlock(ulna_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void ulna_condition_init(ulna_condition *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void ulna_condition_destroy(ulna_condition *condition) {
    pthread_cond_destroy(condition);
}

void ulna_condition_wait(ulna_condition *condition, ulna_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

void ulna_condition_wait_until(ulna_condition *condition, ulna_mutex *mutex, uint64_t deadline_ns) {
    const uint64_t second = 1000000000;
    struct timespec time = {(time_t)(deadline_ns / second), (long)(deadline_ns % second)};
    pthread_cond_timedwait(condition, mutex, &time);
}

void ulna_condition_signal(ulna_condition *condition) {
    pthread_cond_signal(condition);
}

void ulna_condition_broadcast(ulna_condition *condition) {
    pthread_cond_broadcast(condition);
}
