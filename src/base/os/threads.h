/* Threads, locks and condition variables. */
#ifndef ULNA_BASE_OS_THREADS_H
#define ULNA_BASE_OS_THREADS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef pthread_t ulna_thread;
typedef pthread_mutex_t ulna_mutex;
typedef pthread_cond_t ulna_condition;

/* For a mutex that is never destroyed. */
#define ULNA_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER

/* The thread blocks all signals: the application's are for its own threads. */
bool ulna_thread_start(ulna_thread *thread, void *(*body)(void *), void *argument);
void ulna_thread_join(ulna_thread thread);
/* Offers the core to another thread. */
void ulna_thread_yield(void);

/* Never 0. It differs in the child of a fork, where all threads but the forking one are gone. */
uint32_t ulna_process_id(void);

void ulna_mutex_init(ulna_mutex *mutex);
void ulna_mutex_destroy(ulna_mutex *mutex);
void ulna_mutex_lock(ulna_mutex *mutex);
void ulna_mutex_unlock(ulna_mutex *mutex);

void ulna_condition_init(ulna_condition *condition);
void ulna_condition_destroy(ulna_condition *condition);
/* Both may return early. The deadline is a time of ulna_now_ns(). */
void ulna_condition_wait(ulna_condition *condition, ulna_mutex *mutex);
void ulna_condition_wait_until(ulna_condition *condition, ulna_mutex *mutex, uint64_t deadline_ns);
void ulna_condition_signal(ulna_condition *condition);
void ulna_condition_broadcast(ulna_condition *condition);

#endif
