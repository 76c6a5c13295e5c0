/* Running a session with its parallel loops taken apart, so that each task is timed alone. Every
 * time is the least that any run has given. */
#ifndef BENCH_PARTITION_RECORDING_H
#define BENCH_PARTITION_RECORDING_H

#include <ulna/inspect.h>

#include "schedule.h"

typedef struct recorded_loop {
    parallel_loop loop;
    double serial_ns; /* since the loop before */
} recorded_loop;

typedef struct recorded_step {
    const ulna_step_info *info;
    const char *kernel;
    size_t first_loop, end_loop;
    double serial_ns; /* outside its loops */
} recorded_step;

/* Zero it, and give it a session. */
typedef struct recording {
    ulna_session *session;
    recorded_loop *loops;
    size_t loop_count;
    double last_serial_ns; /* after the last loop */
    recorded_step *steps;
    size_t step_count;
    size_t runs;
} recording;

/* Runs the session twice: with a profiler, to time the steps, and without, to time all that lies
 * between the loops. Every run must have the same steps and loops. */
ulna_status record_runs(recording *r, ulna_error *error);
/* Schedules each loop from its tasks' times, which it then forgets: a task may take longer on
 * another thread, which has not packed its input or computed the rows above it. */
void reschedule(recording *r);
/* Releases the session too. */
void release_recording(recording *r);

#endif
