#include "recording.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/threads/workers.h"

/* The wall clock is quick to read, but runs on while another process has the core. The thread's CPU
 * clock does not, but reading it is a system call that would show in a short task. Both can only
 * overstate a time, so the lesser is taken. */
typedef struct stopwatch {
    double cpu, wall;
} stopwatch;

static double now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static stopwatch start_stopwatch(void) {
    double cpu = now_ns(CLOCK_THREAD_CPUTIME_ID);
    return (stopwatch){cpu, now_ns(CLOCK_MONOTONIC)};
}

static stopwatch read_stopwatch(stopwatch start) {
    double wall = now_ns(CLOCK_MONOTONIC);
    return (stopwatch){now_ns(CLOCK_THREAD_CPUTIME_ID) - start.cpu, wall - start.wall};
}

static void keep_least(double *least_ns, stopwatch time) {
    *least_ns = fmin(*least_ns, fmin(time.cpu, time.wall));
}

/* The run in progress. It is global because the wrapped functions have no argument for it. */
static struct run {
    recording *recording; /* NULL between runs */
    bool is_profiled;
    size_t loop, step;
    stopwatch serial;                  /* since the last loop or step */
    double step_cpu_ns, loops_wall_ns; /* of this step: outside its loops, and inside them */
} run;

static _Noreturn void give_up(const char *reason) {
    fprintf(stderr, "time_partition: %s\n", reason);
    exit(EXIT_FAILURE);
}

static void require_same_work(bool is_same) {
    if (!is_same)
        give_up("the model does different work from one run to the next");
}

static void *resize(void *array, size_t count, size_t element_size) {
    array = realloc(array, count * element_size);
    if (!array)
        give_up("out of memory");
    return array;
}

static void forget_times(parallel_loop *loop) {
    for (size_t task = 0; task < loop->task_count; task++)
        loop->task_ns[task] = INFINITY;
}

static recorded_loop *next_loop(recording *r, size_t threads, size_t count) {
    if (r->runs == 0) {
        parallel_loop loop = {threads, count, resize(NULL, count, sizeof(double)),
                              resize(NULL, count, sizeof(assignment))};
        forget_times(&loop);
        simulate_schedule(&loop);
        r->loops = resize(r->loops, r->loop_count + 1, sizeof *r->loops);
        r->loops[r->loop_count++] = (recorded_loop){loop, INFINITY};
    }
    require_same_work(run.loop < r->loop_count && r->loops[run.loop].loop.task_count == count &&
                      r->loops[run.loop].loop.threads == threads);
    return &r->loops[run.loop++];
}

static void time_loop(size_t threads, size_t count, ulna_task_fn *task, void *context) {
    const stopwatch serial = read_stopwatch(run.serial);
    recorded_loop *recorded = next_loop(run.recording, threads, count);
    if (!run.is_profiled)
        keep_least(&recorded->serial_ns, serial);
    for (size_t i = 0; i < count; i++) {
        const assignment next = recorded->loop.order[i];
        const stopwatch start = start_stopwatch();
        task(context, next.task, next.thread);
        keep_least(&recorded->loop.task_ns[next.task], read_stopwatch(start));
    }
    const double began = run.serial.wall + serial.wall;
    run.serial = start_stopwatch();
    run.step_cpu_ns += serial.cpu;
    run.loops_wall_ns += run.serial.wall - began;
}

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's --wrap sets these names. */
__typeof__(ulna_workers_run) __wrap_ulna_workers_run;
__typeof__(ulna_workers_run_on) __wrap_ulna_workers_run_on;
__typeof__(ulna_workers_core_count) __wrap_ulna_workers_core_count;
__typeof__(ulna_workers_are_uneven) __wrap_ulna_workers_are_uneven;

/* The simulated machine has a core for each thread, and they are all alike. */
size_t __wrap_ulna_workers_core_count(const ulna_workers *workers) {
    return ulna_workers_thread_count(workers);
}

bool __wrap_ulna_workers_are_uneven(const ulna_workers *workers) {
    (void)workers;
    return false;
}

void __wrap_ulna_workers_run_on(ulna_workers *workers, size_t most_threads, size_t count,
                                ulna_task_fn *task, void *context) {
    size_t threads = ulna_workers_thread_count(workers);
    threads = most_threads < threads ? most_threads : threads;
    threads = count < threads ? count : threads;
    if (run.recording && threads > 1)
        time_loop(threads, count, task, context);
    else
        for (size_t index = 0; index < count; index++)
            task(context, index, 0);
}

void __wrap_ulna_workers_run(ulna_workers *workers, size_t count, ulna_task_fn *task,
                             void *context) {
    __wrap_ulna_workers_run_on(workers, SIZE_MAX, count, task, context);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static void end_step(void *user, const ulna_profile_event *event) {
    recording *r = user;
    if (event->depth > 0)
        return;
    const stopwatch serial = {run.step_cpu_ns + read_stopwatch(run.serial).cpu,
                              (double)event->duration_ns - run.loops_wall_ns};
    if (r->runs == 0) {
        const size_t first_loop = run.step > 0 ? r->steps[run.step - 1].end_loop : 0;
        r->steps = resize(r->steps, r->step_count + 1, sizeof *r->steps);
        r->steps[r->step_count++] =
            (recorded_step){event->step, event->kernel, first_loop, run.loop, INFINITY};
    }
    require_same_work(run.step < r->step_count);
    keep_least(&r->steps[run.step++].serial_ns, serial);
    run.step_cpu_ns = run.loops_wall_ns = 0;
    run.serial = start_stopwatch();
}

static ulna_status record_run(recording *r, bool is_profiled, ulna_error *error) {
    ulna_session_set_profiler(r->session, is_profiled ? end_step : NULL, r);
    run = (struct run){r, is_profiled, .serial = start_stopwatch()};
    const ulna_status status = ulna_session_run(r->session, error);
    if (!is_profiled)
        keep_least(&r->last_serial_ns, read_stopwatch(run.serial));
    require_same_work(status != ULNA_OK || run.loop == r->loop_count);
    run.recording = NULL;
    r->runs++;
    return status;
}

ulna_status record_runs(recording *r, ulna_error *error) {
    if (r->runs == 0)
        r->last_serial_ns = INFINITY;
    const ulna_status status = record_run(r, true, error);
    return status == ULNA_OK ? record_run(r, false, error) : status;
}

void reschedule(recording *r) {
    for (size_t i = 0; i < r->loop_count; i++) {
        simulate_schedule(&r->loops[i].loop);
        forget_times(&r->loops[i].loop);
    }
}

void release_recording(recording *r) {
    for (size_t i = 0; i < r->loop_count; i++) {
        free(r->loops[i].loop.task_ns);
        free(r->loops[i].loop.order);
    }
    free(r->loops);
    free(r->steps);
    ulna_session_release(r->session);
}
