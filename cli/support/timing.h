/* A monotonic clock, and quantiles of times. */
#ifndef ULNA_CLI_SUPPORT_TIMING_H
#define ULNA_CLI_SUPPORT_TIMING_H

#include <stddef.h>

double now_ms(void);
void sort_times(double *times, size_t count);
/* The least of `sorted` that at least this share of them do not exceed. */
double quantile(const double *sorted, size_t count, double share);

#endif
