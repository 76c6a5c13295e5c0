/* Searching for each GEMM's best tile, by timing those that look most promising. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/opencl/driver/memory.h"
#include "backends/opencl/gemm/tuning.h"
#include "base/numbers.h"
#include "base/os/clock.h"

enum {
    MAX_TRIALS = 48, /* for one layer, which bounds the time to tune it */
    /* A tile is timed until it has run this long, within these bounds, and its best time counts. */
    MIN_RUNS = 3,
    MAX_RUNS = 24,
    ENOUGH_NS = 5000000,
};

/* A tile must win by this factor, lest noise decide. */
#define WINNING_MARGIN 1.02
/* Each doubling or halving away from the best so far makes a tile look this much slower. */
#define DISTANCE_PENALTY 1.12

typedef struct search {
    const ocl_tuning_target *target;
    ocl_tile tried[MAX_TRIALS]; /* the first is the one in use */
    size_t tried_count;
    ocl_tile best;
    double first_ns, best_ns; /* 0 until the first trial is over */
    bool is_over;
} search;

typedef struct tuning_run {
    ocl_tuning *tuning;
    ocl_stream *stream;
    cl_mem zeros, results; /* in place of a session's memory */
    search *searches;      /* one for each target */
} tuning_run;

static double distance_between(ocl_tile a, ocl_tile b) {
    double distance = 0;
    /* Staged tiles are few and far apart. */
    if (ocl_is_staged(a) || ocl_is_staged(b))
        return 1;
    for (int field = 0; field < OCL_TILE_STAGES; field++)
        distance += abs(__builtin_ctz(a.of[field]) - __builtin_ctz(b.of[field]));
    return distance;
}

static bool has_tried(const search *s, ocl_tile tile) {
    for (size_t i = 0; i < s->tried_count; i++)
        if (memcmp(&s->tried[i], &tile, sizeof tile) == 0)
            return true;
    return false;
}

static bool propose(const tuning_run *c, const search *s, ocl_tile *proposal) {
    const ocl_device *device = c->tuning->device;
    const ocl_problem *problem = &s->target->problem;
    if (s->tried_count == 0) {
        *proposal = s->best;
        return true;
    }
    double least = INFINITY;
    for (ocl_tile tile = {0};
         s->tried_count < MAX_TRIALS && ocl_next_tile(device, problem, &tile);) {
        double guess = ocl_estimate(device, problem, tile) *
                       pow(DISTANCE_PENALTY, distance_between(tile, s->best));
        if (guess < least && !has_tried(s, tile)) {
            least = guess;
            *proposal = tile;
        }
    }
    return least < INFINITY;
}

/* Layers get trials in proportion to the time that they take. */
static double priority_of(const search *s) {
    if (s->tried_count == 0)
        return INFINITY;
    return s->best_ns * (double)s->target->use_count / (double)s->tried_count;
}

/* Chooses the next layer and tile to try. Gives NULL if nothing is left. */
static search *next_trial(tuning_run *c, ocl_tile *tile) {
    for (;;) {
        search *most = NULL;
        for (search *s = c->searches; s < c->searches + c->tuning->target_count; s++)
            if (!s->is_over && (!most || priority_of(s) > priority_of(most)))
                most = s;
        if (!most)
            return NULL;
        most->is_over = !propose(c, most, tile);
        if (!most->is_over) {
            most->tried[most->tried_count++] = *tile;
            return most;
        }
    }
}

/* Times one run at a time, by the device's clock. Runs in a row would show how fast the host queues
 * them. */
static ulna_status time_launch(ocl_stream *stream, ocl_launch *launch, double *least,
                               ulna_error *error) {
    double total = 0;
    *least = INFINITY;
    for (int run = 0; run < MAX_RUNS && (run < MIN_RUNS || total < ENOUGH_NS); run++) {
        ocl_stream_start_timer(stream);
        ulna_status started = ocl_launch_run(launch, stream, error);
        ulna_status waited = ocl_stream_wait(stream, error);
        double ns = fmax((double)ocl_stream_stop_timer(stream), 1);
        ULNA_TRY(started);
        ULNA_TRY(waited);
        *least = fmin(*least, ns);
        total += ns;
    }
    return ULNA_OK;
}

static ulna_status try_tile(tuning_run *c, const ocl_tuning_target *target, ocl_tile tile,
                            double *ns, ulna_error *error) {
    ocl_launch launch = target->launch;
    ocl_apply_tile(&launch, &target->problem, tile);
    for (size_t i = 0; i < launch.operand_count; i++) {
        ocl_operand *operand = &launch.operands[i];
        if (operand->location != OCL_BUFFER)
            *operand = (ocl_operand){OCL_BUFFER,
                                     .buffer = launch.names[i][0] == 'y' ? c->results : c->zeros};
    }
    cl_program program = NULL;
    ULNA_TRY(ocl_build_program(c->tuning->device, ocl_source_of(&launch), &program, error));
    size_t group_limit = 0;
    ulna_status status = ocl_launch_load(&launch, c->tuning->device, program, &group_limit, error);
    if (status == ULNA_OK && launch.local[0] > group_limit)
        status = ocl_check(CL_INVALID_WORK_GROUP_SIZE, "use the tile", error);
    if (status == ULNA_OK)
        status = ocl_launch_bind(&launch, NULL, error);
    if (status == ULNA_OK)
        status = time_launch(c->stream, &launch, ns, error);
    if (launch.handle)
        clReleaseKernel(launch.handle);
    clReleaseProgram(program);
    return status;
}

static ulna_status run_trials(tuning_run *c, ulna_opencl_tuner *tuner, ulna_error *error) {
    uint64_t began = ulna_now_ns();
    ocl_tile tile;
    double share = 0;
    for (search *s; share < 1 && (s = next_trial(c, &tile));) {
        double ns = INFINITY;
        ulna_status status = try_tile(c, s->target, tile, &ns, error);
        if (s->tried_count == 1) { /* a driver may refuse any tile but the one in use */
            ULNA_TRY(status);
            s->first_ns = s->best_ns = ns;
        } else if (status == ULNA_OK && ns < s->best_ns) {
            s->best = tile;
            s->best_ns = ns;
        }
        share = fmax((double)(ulna_now_ns() - began) / 1e9 / tuner->seconds,
                     (double)++tuner->trial_count / (double)(tuner->layer_count * MAX_TRIALS));
        if (tuner->progress)
            tuner->progress(tuner->user, fmin(share, 1));
    }
    return ULNA_OK;
}

static ulna_status set_up(tuning_run *c, ulna_error *error) {
    ocl_tuning *tuning = c->tuning;
    size_t size = OCL_VECTOR_SIZE;
    for (size_t i = 0; i < tuning->target_count; i++) {
        const ocl_tuning_target *target = c->searches[i].target = &tuning->targets[i];
        c->searches[i].best = ocl_choose_tile(tuning, &target->problem, target->launch.local[0]);
        for (size_t n = 0; n < target->launch.operand_count; n++)
            if (target->launch.operands[n].size > size)
                size = target->launch.operands[n].size;
    }
    ULNA_TRY(ocl_stream_create(tuning->device, NULL, &c->stream, error));
    ULNA_TRY(ocl_allocate(tuning->device, size, NULL, &c->results, error));
    ULNA_TRY(ocl_allocate(tuning->device, size, NULL, &c->zeros, error));
    return ocl_check(
        clEnqueueFillBuffer(c->stream->queue, c->zeros, &(char){0}, 1, 0, size, 0, NULL, NULL),
        "clear a buffer", error);
}

static ulna_status tune_all(tuning_run *c, ulna_opencl_tuner *tuner, ocl_choice *winners,
                            ulna_error *error) {
    /* Saving nothing shows at once whether saving will work. */
    ULNA_TRY(ocl_tuning_save(c->tuning, winners, 0, error));
    ULNA_TRY(set_up(c, error));
    ULNA_TRY(run_trials(c, tuner, error));
    for (const search *s = c->searches; s < c->searches + tuner->layer_count; s++)
        if (s->best_ns * WINNING_MARGIN < s->first_ns)
            winners[tuner->improved_count++] = (ocl_choice){s->target->problem, s->best, 0};
    tuner->path = c->tuning->path.text;
    return ocl_tuning_save(c->tuning, winners, tuner->improved_count, error);
}

ulna_status ocl_tune(ulna_opencl_tuner *tuner, ulna_error *error) {
    ocl_tuning *tuning = tuner->instance;
    tuner->layer_count = tuning->target_count;
    tuner->improved_count = tuner->trial_count = 0;
    if (!(tuner->seconds > 0))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "tuning needs a time above 0");
    if (tuner->layer_count == 0)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "there is nothing to tune: no convolution or matmul ran on opencl");
    tuning_run c = {.tuning = tuning, .searches = calloc(tuner->layer_count, sizeof(search))};
    ocl_choice *winners = calloc(tuner->layer_count, sizeof *winners);
    ulna_status status =
        c.searches && winners ? tune_all(&c, tuner, winners, error) : ulna_out_of_memory(error);
    if (c.stream)
        ocl_stream_destroy(c.stream);
    if (c.zeros)
        clReleaseMemObject(c.zeros);
    if (c.results)
        clReleaseMemObject(c.results);
    free(c.searches);
    free(winners);
    return status;
}
