#include "support/timing.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_times(double *times, size_t count) {
    qsort(times, count, sizeof *times, ascending);
}

double quantile(const double *sorted, size_t count, double share) {
    return sorted[(size_t)ceil(share * (double)count) - 1];
}
