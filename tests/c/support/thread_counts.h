/* Checking the cpu back end on more threads than the machine may have cores. */
#ifndef ULNA_TESTS_SUPPORT_THREAD_COUNTS_H
#define ULNA_TESTS_SUPPORT_THREAD_COUNTS_H

#include "support/graphs.h"

/* Compares the graph as it stands at 3, 7, 16 and 64 threads with one thread, and releases it.
 * `kernels` is as in assert_kernels(). The graph must be large enough for some step to use more
 * than half of the threads, or at least `least_threads`. */
void assert_thread_counts_agree(ulna_graph *graph, const char *kernels, size_t least_threads);

#endif
