/* Simulates the speed-up that the division of a model's work allows on more cores than there are.
 *
 * A session of N threads runs on one, which executes and times each task of each parallel loop
 * alone, with the scratch memory and in the order that the thread pool would give it. A loop then
 * takes as long as its busiest thread, and all time outside loops is serial. That is compared with
 * the steps of a real one-thread session, so work that a finer division adds counts against it.
 *
 * Waking threads, moving data between their caches and sharing the memory's bandwidth are left out,
 * so a real machine gains less. The second figure charges each loop a fixed time for the first. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ulna/graph.h>

#include "base/numbers.h"
#include "recording.h"

enum {
    MAX_NUMBERS = ULNA_MAX_RANK, /* in a list on the command line */
    /* Stealing changes the times of tasks, which changes the stealing. */
    RESCHEDULINGS = 2,
    HANDOVER_NS = 1500, /* to start a loop on spinning threads, and to see it end */
};

typedef struct settings {
    int64_t threads[MAX_NUMBERS];
    int thread_counts;
    ulna_shape shape; /* of the first input, unless its rank is 0 */
    int64_t rounds, listed_steps;
} settings;

static const char usage[] = "usage: time_partition [OPTION...] MODEL...\n"
                            "  --threads N,...  the thread counts to simulate (4,8)\n"
                            "  --shape N,...    the shape of the first input, if that is dynamic\n"
                            "  --rounds N       take the least time of 2N runs (10)\n"
                            "  --steps N        list the N steps that lose the most time (0)\n";

static void check(ulna_status status, const ulna_error *error) {
    if (status == ULNA_OK)
        return;
    fprintf(stderr, "time_partition: %s\n", error->message);
    exit(EXIT_FAILURE);
}

static _Noreturn void show_usage(void) {
    fputs(usage, stderr);
    exit(2);
}

/* Reads positive numbers with commas between them, and gives their count. */
static int parse_numbers(char *text, int64_t *numbers, int most) {
    for (int count = 0; count < most; text++) {
        numbers[count] = strtoll(text, &text, 10);
        if (numbers[count++] < 1 || (*text != ',' && *text != '\0'))
            break;
        if (*text == '\0')
            return count;
    }
    show_usage();
}

static settings parse_options(int argc, char **argv) {
    static const struct option options[] = {{"threads", required_argument, NULL, 't'},
                                            {"shape", required_argument, NULL, 's'},
                                            {"rounds", required_argument, NULL, 'r'},
                                            {"steps", required_argument, NULL, 'l'},
                                            {0}};
    settings s = {.threads = {4, 8}, .thread_counts = 2, .rounds = 10};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 't')
            s.thread_counts = parse_numbers(optarg, s.threads, MAX_NUMBERS);
        else if (option == 's')
            s.shape.rank = parse_numbers(optarg, s.shape.dims, ULNA_MAX_RANK);
        else if (option == 'r' || option == 'l')
            parse_numbers(optarg, option == 'r' ? &s.rounds : &s.listed_steps, 1);
        else
            show_usage();
    }
    if (optind == argc)
        show_usage();
    return s;
}

/* Kernels that skip zeros would make light of a blank input. Wider integers may be indices, and so
 * stay 0. */
static void fill_with_noise(const ulna_value *input) {
    unsigned short seed[3] = {1, 2, 3};
    for (int64_t i = 0; i < ulna_shape_count(&input->shape); i++) {
        if (input->type == ULNA_FLOAT32)
            ((float *)input->data)[i] = (float)(2 * erand48(seed) - 1);
        else if (input->type == ULNA_INT8 || input->type == ULNA_UINT8)
            ((uint8_t *)input->data)[i] = (uint8_t)nrand48(seed);
    }
}

static recording start_recording(ulna_model *model, const settings *s, int64_t threads) {
    const ulna_session_options options = {sizeof options, .threads = (size_t)threads};
    recording r = {0};
    ulna_error error;
    check(ulna_session_create(model, &options, &r.session, &error), &error);
    if (s->shape.rank > 0)
        check(ulna_session_resize_input(r.session, 0, &s->shape, &error), &error);
    for (size_t i = 0; i < ulna_session_input_count(r.session); i++)
        fill_with_noise(ulna_session_input(r.session, i));
    check(ulna_session_run(r.session, &error), &error);
    return r;
}

/* The sessions take turns, so that all meet the same noise. */
static void take_turns(recording *recordings, int count, int64_t rounds) {
    ulna_error error;
    for (int64_t round = 0; round < rounds; round++)
        for (int i = 0; i < count; i++)
            check(record_runs(&recordings[i], &error), &error);
}

typedef struct step_loss {
    size_t step, threads, tasks;
    double alone_ns, elapsed_ns, work_ns, lost_ns;
} step_loss;

static int by_loss(const void *a, const void *b) {
    const double x = ((const step_loss *)a)->lost_ns, y = ((const step_loss *)b)->lost_ns;
    return (x < y) - (x > y);
}

static step_loss loss_of(const recording *alone, const recording *r, size_t index) {
    const recorded_step *step = &r->steps[index];
    step_loss loss = {index,           1, 0, alone->steps[index].serial_ns, step->serial_ns,
                      step->serial_ns, 0};
    for (size_t i = step->first_loop; i < step->end_loop; i++) {
        const parallel_loop *loop = &r->loops[i].loop;
        loss.threads = loop->threads > loss.threads ? loop->threads : loss.threads;
        loss.tasks += loop->task_count;
        loss.elapsed_ns += elapsed_ns(loop);
        loss.work_ns += work_ns(loop);
    }
    loss.lost_ns = loss.elapsed_ns - loss.alone_ns / (double)ulna_session_thread_count(r->session);
    return loss;
}

static void print_shape(const ulna_shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        printf("%c%lld", axis > 0 ? 'x' : ' ', (long long)shape->dims[axis]);
}

static void list_steps(const recording *alone, const recording *r, size_t most) {
    step_loss *losses = calloc(r->step_count, sizeof *losses);
    if (!losses)
        return;
    for (size_t i = 0; i < r->step_count; i++)
        losses[i] = loss_of(alone, r, i);
    qsort(losses, r->step_count, sizeof *losses, by_loss);
    puts("    step   lost us  alone us  speed-up   work  threads  tasks  kernel");
    for (const step_loss *l = losses; l < losses + r->step_count && l < losses + most; l++) {
        const recorded_step *step = &r->steps[l->step];
        printf("    %4zu %9.1f %9.1f %9.2f %5.0f%% %8zu %6zu  %s", l->step, l->lost_ns / 1e3,
               l->alone_ns / 1e3, l->alone_ns / l->elapsed_ns, 100 * l->work_ns / l->alone_ns,
               l->threads, l->tasks, step->kernel);
        const ulna_step_info *info = step->info;
        if (info->node_count > 0 && info->nodes[0]->input_count > 0 && info->nodes[0]->inputs[0]) {
            print_shape(&info->nodes[0]->inputs[0]->shape);
            printf(" to");
            print_shape(&info->nodes[info->node_count - 1]->outputs[0]->shape);
        }
        putchar('\n');
    }
    free(losses);
}

static void report(const recording *alone, double alone_ns, const recording *r, const settings *s) {
    double serial = r->last_serial_ns, parallel = 0, work = 0;
    for (size_t i = 0; i < r->loop_count; i++) {
        serial += r->loops[i].serial_ns;
        parallel += elapsed_ns(&r->loops[i].loop);
        work += work_ns(&r->loops[i].loop);
    }
    printf("  %3zu threads: %5.2f, or %5.2f with %zu hand-overs; %.1f%% serial, %.0f%% work\n",
           ulna_session_thread_count(r->session), alone_ns / (serial + parallel),
           alone_ns / (serial + parallel + HANDOVER_NS * (double)r->loop_count), r->loop_count,
           100 * serial / alone_ns, 100 * (serial + work) / alone_ns);
    if (s->listed_steps > 0)
        list_steps(alone, r, (size_t)s->listed_steps);
}

static void simulate(const char *path, const settings *s) {
    ulna_model *model;
    ulna_error error;
    check(ulna_model_open(path, NULL, &model, &error), &error);
    const int count = 1 + s->thread_counts;
    recording recordings[1 + MAX_NUMBERS];
    for (int i = 0; i < count; i++)
        recordings[i] = start_recording(model, s, i == 0 ? 1 : s->threads[i - 1]);
    for (int pass = 0; pass < RESCHEDULINGS; pass++) {
        take_turns(recordings + 1, count - 1, ulna_divide_up(s->rounds, RESCHEDULINGS));
        for (int i = 1; i < count; i++)
            reschedule(&recordings[i]);
    }
    take_turns(recordings, count, s->rounds);

    double alone_ns = 0;
    for (size_t i = 0; i < recordings[0].step_count; i++)
        alone_ns += recordings[0].steps[i].serial_ns;
    const char *slash = strrchr(path, '/');
    printf("%s: %.3f ms on one thread\n", slash ? slash + 1 : path, alone_ns / 1e6);
    for (int i = 1; i < count; i++)
        report(&recordings[0], alone_ns, &recordings[i], s);
    for (int i = 0; i < count; i++)
        release_recording(&recordings[i]);
    ulna_model_release(model);
}

int main(int argc, char **argv) {
    const settings s = parse_options(argc, argv);
    for (int i = optind; i < argc; i++)
        simulate(argv[i], &s);
    return 0;
}
