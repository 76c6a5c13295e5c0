/* Compiling a graph into a model, and asking about the result. */
#include "runtime/model.h"

#include <stdlib.h>

#include "base/float_mode.h"
#include "base/interruption.h"
#include "base/os/clock.h"
#include "base/threads/pool.h"
#include "base/threads/workers.h"
#include "passes/passes.h"

static ulna_status compile_program(ulna_compiler *compiler, ulna_error *error) {
    ulna_program *program = compiler->program;
    ULNA_TRY(ulna_find_segments(compiler, error));
    ULNA_TRY(ulna_partition(compiler, error));
    ULNA_TRY(ulna_order_steps(compiler, error));
    ULNA_TRY(ulna_list_dependents(program, &compiler->model->arena, error));
    for (size_t id = 0; id < program->graph->tensor_count; id++) {
        ulna_tensor *tensor = program->graph->tensors[id];
        if (tensor->is_constant && !program->slots[id].is_read)
            ulna_tensor_drop_data(tensor);
    }
    return ULNA_OK;
}

/* The passes suit the graph to this one. NULL stands for the reference, the last resort. */
static const ulna_backend_instance *first_choice(const ulna_model *model) {
    for (size_t i = 0; i < model->listed_count; i++)
        if (!model->backends[i].failure)
            return &model->backends[i];
    return NULL;
}

static ulna_status rewrite(ulna_model *model, const ulna_model_options *options,
                           ulna_error *error) {
    if (options->skip_passes) {
        model->decoder.refusal = "it was compiled with skip_passes";
        return ULNA_OK;
    }
    const ulna_backend_instance *first = first_choice(model);
    ulna_pass_options wanted = {.has_rotate = true};
    int64_t least_f16_count = -1;
    if (first) {
        const ulna_backend *backend = first->backend;
        wanted =
            (ulna_pass_options){backend->lacks_halves, backend->flags & ULNA_BACKEND_RUNS_DECODERS};
        if (backend->least_float16_count)
            least_f16_count =
                backend->least_float16_count(first->state, ulna_is_f16_network(model->graph));
    }
    ULNA_TRY(ulna_run_passes(model->graph, wanted, error));
    if (wanted.has_rotate)
        ULNA_TRY(ulna_find_decoder(model->graph->module, &model->decoder, error));
    else
        model->decoder.refusal = "its first choice of back end is not cpu, opencl or reference";
    /* A language model's activations have outliers that f16 cannot hold, and its weights dwarf
     * them. */
    if (least_f16_count < 0 || !model->decoder.refusal)
        return ULNA_OK;
    model->may_use_16_bits = true;
    return ulna_run_narrowing(model->graph->module, least_f16_count, error);
}

/* A back end that does not expect constants in a file expects them aligned, even in supports(). */
static ulna_status align_if_needed(const ulna_model *model, ulna_error *error) {
    bool is_needed = false;
    for (size_t i = 0; i < model->backend_count; i++)
        is_needed |= !(model->backends[i].backend->flags & ULNA_BACKEND_LETS_CONSTANTS_MOVE);
    if (!is_needed)
        return ULNA_OK;
    ulna_detacher aligner = {.arena.runtime = model->runtime, .only_aligns = true};
    ulna_status status = ulna_detach_module(&aligner, model->graph->module, error);
    ulna_detacher_release(&aligner);
    return status;
}

static ulna_status compile(ulna_compiler *compiler, const ulna_graph *graph,
                           const ulna_model_options *options, ulna_error *error) {
    ulna_model *model = compiler->model;
    ULNA_TRY(ulna_module_check_files(graph->module, error));
    ULNA_TRY(ulna_workers_create(model->thread_pool, options->threads, &compiler->workers, error));
    ULNA_TRY(ulna_start_backends(model, options, error));
    ULNA_TRY(ulna_graph_clone(graph, &model->graph, error));
    ULNA_TRY(ulna_read_pins(compiler, options, error));
    ulna_module *module = model->graph->module;
    module->interruption = compiler->interruption;
    ULNA_TRY(rewrite(model, options, error));
    model->checksum = model->decoder.refusal ? 0 : ulna_module_sample_weights(graph->module);
    ULNA_TRY(align_if_needed(model, error));

    compiler->cache =
        ulna_cache_open(options->cache_path, model->runtime, compiler->workers, &compiler->arena);
    model->cache_file = compiler->cache.file;
    compiler->constant_bytes = model->cache_file ? 0 : ulna_module_constant_bytes(module, false);
    model->programs = ULNA_NEW(&model->arena, ulna_program, module->graph_count);
    if (!model->programs)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < module->graph_count; i++) {
        /* Kernels trust the graph, so it is validated once more after the passes. */
        ULNA_TRY(ulna_graph_infer(module->graphs[i], error));
    }
    for (size_t i = 0; i < module->graph_count; i++) {
        compiler->program = &model->programs[i];
        compiler->program->graph = module->graphs[i];
        ULNA_TRY(compile_program(compiler, error));
    }
    ULNA_TRY(ulna_detach_module(&compiler->detacher, module, error));
    /* The graph as it was given also has the constants that the passes folded away. */
    ULNA_TRY(ulna_module_check_constants(graph->module, compiler->interruption, error));
    ULNA_TRY(ulna_check_interruption(compiler->interruption, error));
    module->interruption = NULL;
    ulna_warn_of_lost_pins(compiler);
    ulna_cache_save(&compiler->cache);
    model->cached_bytes = compiler->cache.found_bytes;
    return ULNA_OK;
}

/* Leaves the model in `compiler->model`, or NULL. */
static ulna_status attempt(ulna_compiler *compiler, const ulna_graph *graph,
                           const ulna_model_options *options, ulna_error *error) {
    ulna_runtime *runtime = graph->module->runtime;
    ulna_model *made = compiler->model = calloc(1, sizeof *made);
    if (!made)
        return ulna_out_of_memory(error);
    atomic_init(&made->references, 1);
    made->runtime = made->arena.runtime = ulna_runtime_retain(runtime);
    made->thread_pool =
        ulna_thread_pool_retain(options->thread_pool ? options->thread_pool : runtime->thread_pool);

    compiler->arena.runtime = runtime;
    compiler->detacher =
        (ulna_detacher){.arena.runtime = runtime, .only_aligns = options->keep_mapped};
    ulna_float_mode callers_mode = ulna_float_mode_enter();
    ulna_status status = compile(compiler, graph, options, error);
    ulna_float_mode_restore(callers_mode);
    ulna_workers_destroy(compiler->workers);
    ulna_detacher_release(&compiler->detacher);
    ulna_arena_release(&compiler->arena);
    if (status != ULNA_OK) {
        ulna_model_release(made);
        compiler->model = NULL;
    }
    return status;
}

ulna_status ulna_compile_until(const ulna_graph *graph, const ulna_model_options *options,
                               uint64_t deadline_ns, ulna_model **model, ulna_error *error) {
    ulna_interruption interruption = {.deadline_ns = deadline_ns,
                                      .ask = options->is_cancelled,
                                      .user = options->cancel_user,
                                      .activity = "compiling"};
    ulna_compiler compiler = {.interruption = &interruption, .may_release = true};
    ulna_status status = attempt(&compiler, graph, options, error);
    if (compiler.must_start_again) {
        compiler = (ulna_compiler){.interruption = &interruption};
        status = attempt(&compiler, graph, options, error);
    }
    *model = compiler.model;
    if (status == ULNA_OK)
        return ULNA_OK;
    /* Code that was interrupted may have reported some other error. */
    ULNA_TRY(ulna_check_interruption(&interruption, error));
    return ulna_runtime_explain(graph->module->runtime, status, error);
}

ulna_status ulna_graph_compile(const ulna_graph *graph, const ulna_model_options *options,
                               ulna_model **model, ulna_error *error) {
    if (!graph || !model || graph->index != 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "compiling needs a main graph and a result");
    *model = NULL;
    ulna_model_options full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_model_options, &full, options, error));
    if (full.runtime && full.runtime != graph->module->runtime)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the graph was made with another runtime");
    return ulna_compile_until(graph, &full, ulna_deadline_after(full.timeout_ns), model, error);
}

ulna_model *ulna_model_retain(ulna_model *model) {
    atomic_fetch_add(&model->references, 1);
    return model;
}

static void release_constant_device_copies(const ulna_model *model) {
    for (size_t i = 0; model->programs && i < model->graph->module->graph_count; i++) {
        const ulna_program *program = &model->programs[i];
        for (size_t slot = 0; slot < program->slot_count; slot++)
            ulna_device_release(program->slots[slot].device, program->slots[slot].constant);
    }
}

void ulna_model_release(ulna_model *model) {
    if (!model || atomic_fetch_sub(&model->references, 1) > 1)
        return;
    release_constant_device_copies(model);
    ulna_stop_backends(model);
    for (size_t i = 0; i < model->slab_count; i++)
        ulna_runtime_free(model->runtime, model->slabs[i].bytes, model->slabs[i].size);
    ulna_storage_release(model->cache_file);
    ulna_graph_release(model->graph);
    ulna_arena_release(&model->arena);
    ulna_thread_pool_release(model->thread_pool);
    ulna_runtime_release(model->runtime);
    free(model);
}

size_t ulna_model_signature_count(const ulna_model *model) {
    return model->graph->module->signature_count;
}

const char *ulna_model_signature_name(const ulna_model *model, size_t index) {
    const ulna_module *module = model->graph->module;
    return index < module->signature_count ? module->signatures[index].name : NULL;
}

const ulna_graph *ulna_model_graph(const ulna_model *model) {
    return model->graph;
}

size_t ulna_model_step_count(const ulna_model *model) {
    return model->step_count;
}

const ulna_step_info *ulna_model_step(const ulna_model *model, size_t index) {
    return index < model->step_count ? &model->steps[index]->info : NULL;
}

const ulna_step_info *ulna_model_step_of(const ulna_model *model, const ulna_node *node) {
    if (!node || node->graph->module != model->graph->module)
        return NULL;
    return &model->programs[node->graph->index].nodes[node->id].step->info;
}

size_t ulna_model_edge_count(const ulna_model *model) {
    return model->edge_count;
}

const ulna_edge_info *ulna_model_edge(const ulna_model *model, size_t index) {
    return index < model->edge_count ? model->edges[index] : NULL;
}

double ulna_model_measure_peak(const ulna_model *model, const char *backend, ulna_type type) {
    const ulna_backend_instance *instance = ulna_model_find_backend(model, backend);
    if (!instance || instance->failure || !instance->backend->measure_peak)
        return 0;
    return instance->backend->measure_peak(instance->state, type);
}
