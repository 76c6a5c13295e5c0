/* Times every variant in the cpu back end's kernel list, on one thread.
 *
 *     bench_kernels [PATTERN]      such as '*gemm_int8*'
 *
 * A GEMM micro-kernel is called directly, and any other kernel through its workload. A kernel that
 * multiplies is compared with the peak of the core's multiply-add instructions for its type, and
 * one that streams with memcpy() of as many bytes. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/gemm/multiply.h"
#include "backends/cpu/kernels/skip_zeros.h"
#include "base/os/clock.h"
#include "base/os/memory.h"
#include "graph/element.h"
#include "graph/graph.h"
#include "support/workloads.h"

enum {
    TIME_EACH_NS = 100 * 1000 * 1000,
    PEAK_ROUNDS = 10000, /* some tens of microseconds, beside which the clock costs nothing */
    GEMM_CALLS = 16,     /* likewise */
    GEMM_ROWS = 48,      /* whole tiles of 4, 6, 8 or 16 rows */
    GEMM_K_GROUPS = 96,  /* so that the widest panel stays in the first-level cache */
};

/* Does some work, and gives its amount. */
typedef double work_fn(const void *context);

/* The best of many tries, as other programs can only slow one down. In billions a second. */
static double best_rate(work_fn *work, const void *context) {
    double best = 0;
    for (uint64_t now = ulna_now_ns(), end = now + TIME_EACH_NS; now < end;) {
        const uint64_t start = now;
        const double amount = work(context);
        now = ulna_now_ns();
        best = fmax(best, amount / (double)(now - start + 1));
    }
    return best;
}

static void *allocate_zeros(size_t size) {
    void *memory = ulna_allocate_aligned(size, ULNA_ALIGNMENT);
    if (!memory)
        fail_test("out of memory");
    return memset(memory, 0, size);
}

static double run_at_peak(const void *kernels) {
    return 2 * (double)((const ulna_gemm_kernels *)kernels)->run_at_peak(PEAK_ROUNDS);
}

typedef struct gemm_call {
    const ulna_gemm_kernels *kernels;
    ulna_gemm_job job;
    double operations;
} gemm_call;

static double call_gemm(const void *context) {
    const gemm_call *call = context;
    for (int i = 0; i < GEMM_CALLS; i++)
        call->kernels->multiply(&call->job);
    return GEMM_CALLS * call->operations;
}

static double gemm_rate(const ulna_gemm_kernels *kernels, ulna_gemm_type type) {
    const int64_t columns = kernels->panel_vectors * kernels->lanes;
    const int64_t row_size = GEMM_K_GROUPS * ulna_lane_size(type);
    char *left = allocate_zeros(GEMM_ROWS * (size_t)row_size);
    char *panel = allocate_zeros((size_t)(columns * row_size));
    char *output = allocate_zeros(GEMM_ROWS * (size_t)ULNA_MAX_PANEL_SIZE);
    const gemm_call call = {
        .kernels = kernels,
        .job = {.left = {left, ulna_even_pixels, row_size},
                .row_count = GEMM_ROWS,
                .runs = (int64_t[]){0},
                .run_count = 1,
                .run_k_groups = GEMM_K_GROUPS,
                .panel = panel,
                .vectors = kernels->panel_vectors,
                .start = panel,
                .upcoming = panel,
                .output = {output, ulna_even_pixels, ULNA_MAX_PANEL_SIZE}},
        .operations =
            2.0 * GEMM_ROWS * GEMM_K_GROUPS * (double)(columns * ulna_k_group_length(type)),
    };
    const double rate = best_rate(call_gemm, &call);
    ulna_free_aligned(left);
    ulna_free_aligned(panel);
    ulna_free_aligned(output);
    return rate;
}

typedef struct timed_run {
    runner run;
    double amount;
} timed_run;

static double run_workload(const void *context) {
    const timed_run *timed = context;
    run_once(timed->run);
    return timed->amount;
}

/* The comparison with the reference also fills the inputs. */
static double workload_rate(const workload *w, double amount) {
    runner actual = open_runner(w->graph, w->setup), expected = open_runner(w->graph, REFERENCE);
    assert_runners_agree(actual, expected, w->setup.tolerance ? w->setup.tolerance : 1e-5);
    const double rate = best_rate(run_workload, &(timed_run){actual, amount});
    close_runner(expected);
    close_runner(actual);
    return rate;
}

static size_t size_of_all(const ulna_port *ports, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += ulna_type_bytes(ports[i].tensor->type, ulna_shape_count(&ports[i].tensor->shape));
    return size;
}

typedef struct buffer {
    char *bytes;
    size_t size;
} buffer;

static double copy_half(const void *context) {
    const buffer *b = context;
    memcpy(b->bytes, b->bytes + b->size / 2, b->size / 2);
    return (double)b->size;
}

static double memcpy_rate(size_t size) {
    const buffer b = {allocate_zeros(size), size};
    const double rate = best_rate(copy_half, &b);
    ulna_free_aligned(b.bytes);
    return rate;
}

static void report(const char *name, double rate, double peak, const char *unit) {
    printf("%-36s %8.1f %-5s %8.1f %5.0f%%\n", name, rate, unit, peak, 100 * rate / peak);
}

static void measure(const ulna_kernel_variant *variant) {
    ulna_kernel_set kernels;
    if (!use_variant(variant, &kernels)) {
        printf("%-36s skipped: this machine lacks %s\n", variant->name, variant->isa);
        return;
    }
    if (variant->functions == kernels.skip_zeros && kernels.skip_zeros->panel_vectors == 0) {
        printf("%-36s skipped: this instruction set never skips zeros\n", variant->name);
        return;
    }
    const workload w = new_workload(variant);
    if (w.multiply_adds > 0) {
        const ulna_gemm_kernels *gemm =
            kernels.gemm[w.type] ? kernels.gemm[w.type] : kernels.outlier[w.type]->gemm;
        const double rate = variant->functions == gemm ? gemm_rate(gemm, w.type)
                                                       : workload_rate(&w, 2 * w.multiply_adds);
        report(variant->name, rate, best_rate(run_at_peak, gemm), "Gop/s");
    } else {
        const size_t size = size_of_all(w.graph->inputs, w.graph->input_count) +
                            size_of_all(w.graph->outputs, w.graph->output_count);
        report(variant->name, workload_rate(&w, (double)size), memcpy_rate(size), "GB/s");
    }
    ulna_graph_release(w.graph);
}

int main(int argc, char **argv) {
    printf("%-36s %8s %-5s %8s %6s\n", "Kernel", "Rate", "", "Peak", "Share");
    for (size_t i = 0; i < ulna_kernel_count; i++)
        if (argc < 2 || fnmatch(argv[1], ulna_kernel_list[i].name, 0) == 0)
            measure(&ulna_kernel_list[i]);
    return 0;
}
