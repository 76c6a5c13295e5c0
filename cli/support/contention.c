#include "support/contention.h"

#include "support/timing.h"

#include <sched.h>
#include <sys/resource.h>
#include <time.h>

/* A rival for a core takes it at least every time slice, which is some milliseconds long. An idle
 * system's own chores come a few times in a second. */
#define BUSY_SWITCHES_PER_SECOND 20
#define FEWEST_BUSY_SWITCHES 3
/* Threads that had this share of the wall clock lost too little to matter. */
#define UNDISTURBED_SHARE 0.9

processor_use processor_use_now(void) {
    struct rusage usage = {0};
    struct timespec cpu = {0};
    getrusage(RUSAGE_SELF, &usage);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    return (processor_use){now_ms(), (double)cpu.tv_sec * 1e3 + (double)cpu.tv_nsec / 1e6,
                           (size_t)usage.ru_nivcsw};
}

processor_use processor_use_since(processor_use start) {
    processor_use now = processor_use_now();
    return (processor_use){now.wall_ms - start.wall_ms, now.cpu_ms - start.cpu_ms,
                           now.involuntary_switches - start.involuntary_switches};
}

/* Little CPU time alone proves nothing: threads also sleep for want of work, or for a GPU. */
bool processor_was_contended(processor_use use, size_t threads) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0 && (size_t)CPU_COUNT(&cores) < threads)
        threads = (size_t)CPU_COUNT(&cores);
    return use.cpu_ms < UNDISTURBED_SHARE * use.wall_ms * (double)threads &&
           use.involuntary_switches >= FEWEST_BUSY_SWITCHES &&
           (double)use.involuntary_switches > BUSY_SWITCHES_PER_SECOND * use.wall_ms / 1e3;
}
