/* Noticing that other programs took the processor during a measurement. */
#ifndef ULNA_CLI_SUPPORT_CONTENTION_H
#define ULNA_CLI_SUPPORT_CONTENTION_H

#include <stdbool.h>
#include <stddef.h>

/* The figures are for all the process's threads together. */
typedef struct processor_use {
    double wall_ms;
    double cpu_ms;
    size_t involuntary_switches;
} processor_use;

processor_use processor_use_now(void);
processor_use processor_use_since(processor_use start);
bool processor_was_contended(processor_use use, size_t threads);

#endif
