/* The back end that runs tuned kernels on the processor's vector units. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/backends.h"
#include "backends/cpu/gemm/config.h"
#include "backends/cpu/gemm/epilogue_chain.h"
#include "backends/cpu/gemm/match.h"
#include "backends/cpu/matmul/matmul.h"
#include "backends/cpu/recurrent/recurrent.h"
#include "backends/cpu/rescaling.h"
#include "backends/cpu/steps/sampling.h"
#include "backends/cpu/steps/steps.h"
#include "base/os/clock.h"
#include "base/os/cores.h"
#include "base/runtime.h"
#include "base/threads/topology.h"
#include "graph/graph.h"

static ulna_status describe(char *text, size_t capacity, ulna_error *error) {
    ulna_kernel_set kernels;
    ULNA_TRY(ulna_choose_kernels(&kernels, error));
    ulna_topology cores = ulna_current_topology();
    if (cores.big_count < cores.count)
        snprintf(text, capacity, "%s kernels, %zu big and %zu little cores", kernels.isa,
                 cores.big_count, cores.count - cores.big_count);
    else
        snprintf(text, capacity, "%s kernels, %zu usable cores", kernels.isa, cores.count);
    return ULNA_OK;
}

static bool *flag_named(ulna_cpu *cpu, const char *key) {
    return strcmp(key, "fast_math") == 0            ? &cpu->fast_math
           : strcmp(key, "winograd") == 0           ? &cpu->winograd
           : strcmp(key, "skip_zeros") == 0         ? &cpu->skip_zeros
           : strcmp(key, "fast_inner_product") == 0 ? &cpu->fast_inner_product
                                                    : NULL;
}

static ulna_status read_option(ulna_cpu *cpu, const ulna_option *option, ulna_error *error) {
    bool *flag = flag_named(cpu, option->key);
    if (!flag)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "unknown option '%s'; there are fast_math, winograd, skip_zeros and "
                         "fast_inner_product",
                         option->key);
    *flag = strcmp(option->value, "1") == 0;
    if (!*flag && strcmp(option->value, "0") != 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "option '%s' must be 0 or 1, not '%s'",
                         option->key, option->value);
    return ULNA_OK;
}

/* The bytes of one core's second-level cache, or a cautious guess. */
static int64_t core_cache_size(void) {
    enum {
        SMALLEST = 256 << 10, /* also for a system that does not say */
        LARGEST = 1 << 20     /* a larger one is often shared by a cluster of cores */
    };
    return ulna_clamp((int64_t)ulna_l2_cache_size(), SMALLEST, LARGEST);
}

static ulna_status create(const ulna_backend_config *config, void **instance, ulna_error *error) {
    ulna_cpu cpu = {
        .host = config->host,
        .cache_size = core_cache_size(),
        .fast_math = config->fast_math,
        .winograd = true,
        .skip_zeros = true,
        .fast_inner_product = true,
    };
    ULNA_TRY(ulna_refuse_handles(config, error));
    ULNA_TRY(ulna_choose_kernels(&cpu.kernels, error));
    for (size_t i = 0; i < config->option_count; i++)
        ULNA_TRY(read_option(&cpu, &config->options[i], error));
    *instance = malloc(sizeof cpu);
    if (!*instance)
        return ulna_out_of_memory(error);
    memcpy(*instance, &cpu, sizeof cpu);
    return ULNA_OK;
}

/* A node that has no tuned kernel gets its reference one. */
static ulna_status supports(void *instance, const ulna_node *node, ulna_error *reason) {
    (void)instance, (void)node, (void)reason;
    return ULNA_OK;
}

static ulna_status match_by_operator(ulna_cpu_compiler *compiler, const ulna_node *node) {
    switch (node->op) {
    case ULNA_OP_ATTENTION:
        if (node->outputs[0]->type == ULNA_FLOAT64)
            return ulna_cpu_match_attention_f64(compiler, node);
        return ulna_cpu_match_attention(compiler, node);
    case ULNA_OP_CACHED_ATTENTION:
        return ulna_cpu_match_cached_attention(compiler, node);
    case ULNA_OP_ROTATE:
        return ulna_cpu_match_rotate(compiler, node);
    case ULNA_OP_MATMUL:
        return ulna_cpu_match_matmul(compiler, node);
    case ULNA_OP_CONV:
    case ULNA_OP_CONV_TRANSPOSE:
        return ulna_cpu_match_tap_conv(compiler, node);
    case ULNA_OP_RECURRENT:
        return ulna_cpu_match_recurrent(compiler, node);
    case ULNA_OP_INTEGER_LSTM:
        return ulna_cpu_match_integer_lstm(compiler, node);
    case ULNA_OP_REDUCE:
        ULNA_TRY(ulna_cpu_match_extremes(compiler, node));
        return ulna_cpu_is_uncovered(compiler, node) ? ulna_cpu_match_reduce(compiler, node)
                                                     : ULNA_OK;
    case ULNA_OP_CUMULATE:
        return ulna_cpu_match_cumulate(compiler, node);
    case ULNA_OP_RANGE:
        return ulna_cpu_match_range(compiler, node);
    case ULNA_OP_POOL:
        return ulna_cpu_match_pool(compiler, node);
    case ULNA_OP_SOFTMAX:
    case ULNA_OP_NORMALIZE:
        if (node->outputs[0]->type == ULNA_FLOAT64)
            return ulna_cpu_match_normalize_f64(compiler, node);
        return (node->op == ULNA_OP_SOFTMAX ? ulna_cpu_match_softmax
                                            : ulna_cpu_match_normalize)(compiler, node);
    case ULNA_OP_ARG_REDUCE:
        return ulna_cpu_match_arg_reduce(compiler, node);
    case ULNA_OP_LOCAL_RESPONSE_NORM:
        return ulna_cpu_match_local_response(compiler, node);
    case ULNA_OP_DFT:
        return ulna_cpu_match_dft(compiler, node);
    case ULNA_OP_MAGNITUDE:
        return ulna_cpu_match_magnitude(compiler, node);
    case ULNA_OP_CONCAT:
        ULNA_TRY(ulna_cpu_match_stack(compiler, node));
        return ulna_cpu_is_uncovered(compiler, node) ? ulna_cpu_match_layout(compiler, node)
                                                     : ULNA_OK;
    case ULNA_OP_SPACE_TO_BATCH:
    case ULNA_OP_BATCH_TO_SPACE:
        return ulna_cpu_match_space_batch(compiler, node);
    case ULNA_OP_PAD:
        return ulna_cpu_match_pad(compiler, node);
    case ULNA_OP_RESIZE:
        return ulna_cpu_match_resize(compiler, node);
    case ULNA_OP_GRID_SAMPLE:
        return ulna_cpu_match_grid_sample(compiler, node);
    case ULNA_OP_ROI_ALIGN:
        return ulna_cpu_match_roi_align(compiler, node);
    case ULNA_OP_READ_FRAME:
        return ulna_cpu_match_read_frame(compiler, node);
    case ULNA_OP_RESCALE:
        return ulna_cpu_match_rescale(compiler, node);
    case ULNA_OP_GATHER:
        return ulna_cpu_match_gather(compiler, node);
    case ULNA_OP_GATHER_ND:
    case ULNA_OP_GATHER_ELEMENTS:
        return ulna_cpu_match_gather_list(compiler, node);
    case ULNA_OP_SCATTER_ND:
    case ULNA_OP_SCATTER_ELEMENTS:
        return ulna_cpu_match_scatter(compiler, node);
    case ULNA_OP_ONE_HOT:
        return ulna_cpu_match_one_hot(compiler, node);
    case ULNA_OP_NONZERO:
        return ulna_cpu_match_nonzero(compiler, node);
    case ULNA_OP_REVERSE_SEQUENCE:
        return ulna_cpu_match_reverse_sequence(compiler, node);
    case ULNA_OP_FOREST:
        return ulna_cpu_match_forest(compiler, node);
    case ULNA_OP_UNIQUE:
        return ulna_cpu_match_unique(compiler, node);
    case ULNA_OP_TOP_K:
        return ulna_cpu_match_top_k(compiler, node);
    case ULNA_OP_NON_MAX_SUPPRESSION:
        return ulna_cpu_match_suppression(compiler, node);
    case ULNA_OP_DETECTION_POST_PROCESS:
        return ulna_cpu_match_post_process(compiler, node);
    case ULNA_OP_DETERMINANT:
        return ulna_cpu_match_determinant(compiler, node);
    default:
        return ulna_cpu_match_layout(compiler, node);
    }
}

static ulna_status leave_to_reference(ulna_cpu_compiler *compiler, const ulna_node *node) {
    return compiler->cpu->host->add_reference_step(compiler->host_compiler, node, compiler->error);
}

static ulna_status match_all(ulna_cpu_compiler *compiler, ulna_cpu_matcher *match,
                             const ulna_node *const *nodes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ulna_cpu_is_uncovered(compiler, nodes[i]))
            ULNA_TRY(match(compiler, nodes[i]));
    return ULNA_OK;
}

/* GEMMs go first, since what their fast paths fuse comes free. The elementwise nodes that no kernel
 * has fused then join GEMMs' epilogues, or else become steps of their own. */
static ulna_status cover(ulna_cpu_compiler *compiler, const ulna_node *const *nodes, size_t count) {
    ULNA_TRY(match_all(compiler, ulna_cpu_match_block_matmul, nodes, count));
    ULNA_TRY(match_all(compiler, ulna_cpu_match_block_gather, nodes, count));
    ULNA_TRY(match_all(compiler, ulna_cpu_match_weight_only_gather, nodes, count));
    ULNA_TRY(match_all(compiler, ulna_cpu_match_embedding, nodes, count));
    ULNA_TRY(match_all(compiler, ulna_cpu_match_weight_only, nodes, count));
    ULNA_TRY(match_all(compiler, ulna_cpu_match_layer, nodes, count));
    ULNA_TRY(match_all(compiler, match_by_operator, nodes, count));
    ULNA_TRY(ulna_add_deferred_steps(compiler));
    ULNA_TRY(match_all(compiler, ulna_cpu_match_fused, nodes, count));
    ULNA_TRY(match_all(compiler, ulna_cpu_match_elementwise, nodes, count));
    return match_all(compiler, leave_to_reference, nodes, count);
}

static ulna_status compile(void *instance, ulna_compiler *host_compiler,
                           const ulna_node *const *nodes, size_t node_count, ulna_error *error) {
    ulna_cpu_compiler compiler = {.cpu = instance, .host_compiler = host_compiler, .error = error};
    ulna_status status = cover(&compiler, nodes, node_count);
    ulna_arena_release(&compiler.arena);
    return status;
}

/* The best of a few short bursts, as other work can only slow one down. */
static double measure_peak(void *instance, ulna_type type) {
    enum {
        BURSTS = 20,
        ROUNDS = 100000 /* in a burst: about half a millisecond */
    };
    const ulna_cpu *cpu = instance;
    ulna_gemm_type gemm_type = ulna_type_bits(type) <= 8 ? ULNA_GEMM_INT8
                               : type == ULNA_INT16      ? ULNA_GEMM_INT16
                                                         : ULNA_GEMM_F32;
    const ulna_gemm_kernels *kernels = cpu->kernels.gemm[gemm_type];
    if (!kernels)
        kernels = cpu->kernels.gemm[ULNA_GEMM_INT16]; /* which every instruction set has */
    double peak = 0;
    for (int burst = 0; kernels && burst < BURSTS; burst++) {
        uint64_t start = ulna_now_ns();
        int64_t multiply_adds = kernels->run_at_peak(ROUNDS);
        peak = fmax(peak, 2e9 * (double)multiply_adds / (double)(ulna_now_ns() - start + 1));
    }
    return peak;
}

/* A processor that cannot compute in f16 gains from storing in it only where a tensor would
 * overflow the second-level cache. */
static int64_t least_float16_count(void *instance, bool was_float16) {
    enum {
        LARGE_COUNT = 1 << 19
    };
    const ulna_cpu *cpu = instance;
    if (cpu->kernels.gemm[ULNA_GEMM_F16])
        return cpu->fast_math || was_float16 ? 0 : -1;
    return cpu->fast_math && cpu->kernels.gemm[ULNA_GEMM_BF16] ? LARGE_COUNT : -1;
}

const ulna_backend ulna_backend_cpu = {
    .size = sizeof(ulna_backend),
    .name = "cpu",
    .describe = describe,
    .create = create,
    .destroy = free,
    .supports = supports,
    .compile = compile,
    .measure_peak = measure_peak,
    .lacks_halves = true,
    .flags = ULNA_BACKEND_LETS_CONSTANTS_MOVE | ULNA_BACKEND_KNOWS_ATTENTION_MASKS |
             ULNA_BACKEND_RUNS_DECODERS,
    .least_float16_count = least_float16_count,
};
