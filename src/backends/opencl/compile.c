#include "backends/opencl/compile.h"

#include "backends/opencl/precision.h"
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "backends/opencl/steps/sources.h"
#include "backends/opencl/uploads.h"
#include "base/os/clock.h"
#include "graph/op.h"

/* The nodes of one compile(), and the steps that cover them so far. */
typedef struct compilation {
    ocl_compiler compiler;
    const ocl_step **steps;
    size_t step_count;
    ulna_mutex lock; /* guards the next two while programs are built */
    ulna_status status;
    ulna_error *error;
} compilation;

static bool reads(const ocl_rule *rule, size_t slot) {
    return rule->reads >> (slot < 31 ? slot : 31) & 1U;
}

static ulna_status check_operand(const ocl_rule *rule, const ulna_node *node,
                                 const ulna_tensor *tensor, ulna_error *reason) {
    if (ulna_shape_count(&tensor->shape) > OCL_MAX_ELEMENTS)
        return ocl_decline(reason, "'%s' has over %d elements", tensor->name, OCL_MAX_ELEMENTS);
    if (rule->takes ? rule->takes(node, tensor) : ocl_is_real(tensor))
        return ULNA_OK;
    return ocl_decline(reason, "no kernel does this on %s%s", ulna_type_name(tensor->type),
                       tensor->quant.count > 1 ? " with several scales" : "");
}

ulna_status ocl_supports(void *instance, const ulna_node *node, ulna_error *reason) {
    (void)instance;
    const ocl_rule *rule = ocl_rule_of(node);
    if (!rule)
        return ocl_decline(reason, "there is no kernel for this operator");
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && reads(rule, i))
            ULNA_TRY(check_operand(rule, node, node->inputs[i], reason));
    for (size_t i = 0; i < node->output_count; i++)
        ULNA_TRY(check_operand(rule, node, node->outputs[i], reason));
    return rule->supports ? rule->supports(node, reason) : ULNA_OK;
}

static void list_operand(const compilation *b, ocl_step *step, const ulna_tensor *tensor,
                         size_t *count) {
    size_t index = step->input_count + step->output_count;
    step->operands[index] = tensor;
    step->types[index] = ocl_stored_type(&b->compiler, tensor);
    ++*count;
}

static ulna_status list_operands(const compilation *b, ocl_step *step) {
    const ulna_node *last = step->nodes[step->node_count - 1];
    const ulna_tensor *const *results =
        step->result_count ? step->results : (const ulna_tensor *const *)last->outputs;
    const size_t result_count = step->result_count ? step->result_count : last->output_count;
    size_t most = result_count;
    for (size_t n = 0; n < step->node_count; n++)
        most += step->nodes[n]->input_count;
    step->operands = ULNA_NEW(&step->backend->arena, const ulna_tensor *, most);
    step->types = ULNA_NEW(&step->backend->arena, ulna_type, most);
    if (!step->operands || !step->types)
        return ulna_out_of_memory(b->error);

    step->is_static = true;
    for (size_t n = 0; n < step->node_count; n++) {
        const ulna_node *node = step->nodes[n];
        const ocl_rule *rule = ocl_rule_of(node);
        for (size_t i = 0; i < node->input_count; i++) {
            const ulna_tensor *input = node->inputs[i];
            if (!input)
                continue;
            step->is_static &= ulna_node_needs_data_for_shape(node, i)
                                   ? input->is_constant
                                   : ulna_shape_is_known(&input->shape);
            if (reads(rule, i) && !ocl_step_covers(step, input->producer))
                list_operand(b, step, input, &step->input_count);
        }
    }
    for (size_t i = 0; i < result_count; i++) {
        step->is_static &= ulna_shape_is_known(&results[i]->shape);
        list_operand(b, step, results[i], &step->output_count);
    }
    return ULNA_OK;
}

static ulna_status cover(compilation *b, const ulna_node *node) {
    ocl_step *step = ULNA_NEW(&b->compiler.backend->arena, ocl_step, 1);
    if (!step)
        return ulna_out_of_memory(b->error);
    const ocl_rule *rule = ocl_rule_of(node);
    *step = (ocl_step){.backend = b->compiler.backend, .rule = rule, .kernel = rule->kernel};
    step->node = node;
    step->x = node->inputs[0];
    step->nodes[step->node_count++] = node;
    if ((!rule->fuse || rule->fuse(step, &b->compiler)) && !rule->refuses_epilogue)
        ocl_fuse_epilogue(&b->compiler, step);
    ocl_keep_slice_indices(step);
    ULNA_TRY(list_operands(b, step));
    if (rule->prepare)
        ULNA_TRY(rule->prepare(step, &b->compiler));
    b->steps[b->step_count++] = step;
    return ocl_add_step(&b->compiler, step);
}

/* A program is built now, and not in the first run, so that a failure can fall back to the next
 * back end. */
static void build_programs(void *context, size_t index, size_t thread) {
    (void)thread;
    compilation *b = context;
    const ocl_step *step = b->steps[index];
    ulna_error error;
    ocl_launch_list list = {.step = step, .error = &error};
    ulna_mutex_lock(&b->lock);
    bool is_wanted = step->is_static && b->status == ULNA_OK;
    ulna_mutex_unlock(&b->lock);
    ulna_status status = is_wanted ? ocl_build_launch_list(&list) : ULNA_OK;
    ocl_release_launch_list(&list);
    if (status == ULNA_OK)
        return;
    ulna_mutex_lock(&b->lock);
    b->status = ulna_fail(b->error, status, "node '%s': %s", step->node->name, error.message);
    ulna_mutex_unlock(&b->lock);
}

static void report(const ocl_compiler *compiler, uint64_t began, size_t built, size_t loaded) {
    ocl_backend *backend = compiler->backend;
    ocl_programs *programs = &backend->programs;
    ulna_error *cache_error = &programs->cache_error;
    char text[256];
    snprintf(text, sizeof text, "programs on %s: %zu built and %zu loaded, in %.1f ms",
             backend->device.name, programs->built_count - built, programs->loaded_count - loaded,
             (double)(ulna_now_ns() - began) / 1e6);
    backend->host->log(compiler->host_compiler, ULNA_LOG_INFO, text);
    if (cache_error->status != ULNA_OK && built == 0) {
        ulna_error_prefix(cache_error, "programs will be built anew at each start");
        backend->host->log(compiler->host_compiler, ULNA_LOG_WARNING, cache_error->message);
    }
}

/* GEMMs and attention are covered first, since they may take in nodes before them. The other
 * kernels follow with their epilogues, and then whatever elementwise nodes and views are left. */
enum {
    GEMM_ROUND,
    KERNEL_ROUND,
    LAST_ROUND,
};

static int round_of(const ulna_node *node) {
    const ocl_rule *rule = ocl_rule_of(node);
    if (rule == &ocl_elementwise_rule || rule == &ocl_view_rule)
        return LAST_ROUND;
    return rule->prepare || rule->fuse ? GEMM_ROUND : KERNEL_ROUND;
}

static ulna_status compile_all(compilation *b, const ulna_node *const *nodes, size_t count) {
    const ocl_backend *backend = b->compiler.backend;
    for (int round = 0; round <= LAST_ROUND; round++)
        for (size_t i = 0; i < count; i++)
            while (round_of(nodes[i]) == round && ocl_is_uncovered(&b->compiler, nodes[i]))
                ULNA_TRY(cover(b, nodes[i]));

    size_t built = backend->programs.built_count, loaded = backend->programs.loaded_count;
    uint64_t began = ulna_now_ns();
    backend->host->parallel_for(backend->host->compile_workers(b->compiler.host_compiler),
                                b->step_count, build_programs, b);
    report(&b->compiler, began, built, loaded);
    return b->status;
}

ulna_status ocl_compile(void *instance, ulna_compiler *host_compiler, const ulna_node *const *nodes,
                        size_t node_count, ulna_error *error) {
    ocl_backend *backend = instance;
    size_t earlier_weights = backend->weight_count;
    ulna_arena arena = {0};
    compilation b = {
        .compiler = {backend, host_compiler, error},
        .steps = ULNA_NEW(&arena, const ocl_step *, node_count),
        .lock = ULNA_MUTEX_INITIALIZER,
        .error = error,
    };
    ulna_status status = b.steps ? compile_all(&b, nodes, node_count) : ulna_out_of_memory(error);
    if (status != ULNA_OK)
        ocl_release_weights(backend, earlier_weights);
    ulna_arena_release(&arena);
    return status;
}
