/* Compiling a graph into a model, and asking about the result. */
#include "runtime/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/workers.h"
#include "passes/passes.h"

static ulna_status find_backend(const ulna_runtime *runtime, const char *name, size_t length,
                                const ulna_backend **backend, ulna_error *error) {
    *backend = ulna_runtime_find_backend(runtime, name, length);
    if (*backend)
        return ULNA_OK;
    ulna_error_set(error, ULNA_ERROR_ARGUMENT, "there is no back end named '%.*s'; the choices are",
                   (int)length, name);
    for (size_t i = 0; i < runtime->backend_count; i++)
        ulna_error_append(error, "%s %s", i ? "," : "", runtime->backends[i]->name);
    return ULNA_ERROR_ARGUMENT;
}

static ulna_status check_option_keys(const ulna_runtime *runtime, const ulna_model_options *options,
                                     ulna_error *error) {
    for (size_t i = 0; i < options->option_count; i++) {
        const ulna_option *option = options->options ? &options->options[i] : NULL;
        if (!option || !option->key || !option->value)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT, "option %zu lacks a key or a value", i);
        const char *dot = strchr(option->key, '.');
        if (!dot || !ulna_runtime_find_backend(runtime, option->key, (size_t)(dot - option->key)))
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "unknown option '%s'; a key begins with a back end's name and a dot",
                             option->key);
    }
    return ULNA_OK;
}

static ulna_status start_backend(ulna_model *model, const ulna_backend *backend,
                                 const ulna_model_options *options, ulna_error *error) {
    ulna_option *own = ULNA_NEW(&model->arena, ulna_option, options->option_count);
    if (!own || !ulna_arena_reserve(&model->arena, &model->backends, model->backend_count,
                                    sizeof *model->backends))
        return ulna_out_of_memory(error);
    ulna_backend_config config = {&ulna_host_table, own, .fast_math = options->fast_math};
    size_t length = strlen(backend->name);
    for (size_t i = 0; i < options->option_count; i++) {
        ulna_option option = options->options[i];
        if (strncmp(option.key, backend->name, length) == 0 && option.key[length] == '.')
            own[config.option_count++] = (ulna_option){option.key + length + 1, option.value};
    }
    ulna_backend_instance instance = {.backend = backend};
    ulna_error detail = {0};
    ulna_status status = backend->create(&config, &instance.state, &detail);
    if (status != ULNA_OK)
        return ulna_fail(error, status, "back end '%s': %s", backend->name, detail.message);
    model->backends[model->backend_count++] = instance;
    return ULNA_OK;
}

static ulna_status start_backends(ulna_model *model, const ulna_model_options *options,
                                  ulna_error *error) {
    ULNA_TRY(check_option_keys(model->runtime, options, error));
    const char *usual = ULNA_WITH_CPU ? "cpu,reference" : "reference";
    const char *list = options->backends ? options->backends : usual;
    do {
        list += strspn(list, " ");
        size_t length = strcspn(list, ", ");
        const ulna_backend *backend;
        ULNA_TRY(find_backend(model->runtime, list, length, &backend, error));
        ULNA_TRY(start_backend(model, backend, options, error));
        list += length + strspn(list + length, ", ");
    } while (*list);
    return ULNA_OK;
}

static size_t count_constant_bytes(const ulna_module *module) {
    size_t bytes = 0;
    for (size_t i = 0; i < module->graph_count; i++) {
        for (size_t id = 0; id < module->graphs[i]->tensor_count; id++) {
            const ulna_tensor *tensor = module->graphs[i]->tensors[id];
            if (tensor->is_constant && tensor->use_count > 0)
                bytes += ulna_tensor_value(tensor).size;
        }
    }
    return bytes;
}

static ulna_status compile_program(ulna_compiler *compiler, ulna_error *error) {
    ulna_program *program = compiler->program;
    ULNA_TRY(ulna_find_segments(program, &compiler->model->arena, error));
    ULNA_TRY(ulna_partition(compiler, error));
    ULNA_TRY(ulna_order_steps(compiler, error));
    for (size_t id = 0; id < program->graph->tensor_count; id++) {
        ulna_tensor *tensor = program->graph->tensors[id];
        if (tensor->is_constant && !program->tensors[id].is_read)
            ulna_tensor_drop_data(tensor);
    }
    return ULNA_OK;
}

static ulna_status compile(ulna_compiler *compiler, const ulna_graph *graph,
                           const ulna_model_options *options, ulna_error *error) {
    ulna_model *model = compiler->model;
    ULNA_TRY(start_backends(model, options, error));
    ULNA_TRY(ulna_graph_clone(graph, &model->graph, error));
    const ulna_module *module = model->graph->module;
    if (!options->skip_passes)
        ULNA_TRY(ulna_run_passes(model->graph, error));

    compiler->constant_bytes = count_constant_bytes(module);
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
    return ULNA_OK;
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
    ulna_model *made = calloc(1, sizeof *made);
    if (!made)
        return ulna_out_of_memory(error);
    atomic_init(&made->references, 1);
    made->runtime = ulna_runtime_retain(graph->module->runtime);

    ulna_compiler compiler = {.model = made, .workers = ulna_workers_create(full.threads)};
    ulna_float_mode callers_mode = ulna_float_mode_enter();
    ulna_status status =
        compiler.workers ? compile(&compiler, graph, &full, error) : ulna_out_of_memory(error);
    ulna_float_mode_restore(callers_mode);
    ulna_workers_destroy(compiler.workers);
    if (status == ULNA_OK)
        *model = made;
    else
        ulna_model_release(made);
    return status;
}

void ulna_model_release(ulna_model *model) {
    if (!model || atomic_fetch_sub(&model->references, 1) > 1)
        return;
    for (size_t i = 0; i < model->backend_count; i++)
        model->backends[i].backend->destroy(model->backends[i].state);
    for (size_t i = 0; i < model->slab_count; i++)
        ulna_runtime_free(model->runtime, model->slabs[i].bytes, model->slabs[i].size);
    ulna_graph_release(model->graph);
    ulna_runtime_release(model->runtime);
    ulna_arena_release(&model->arena);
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

double ulna_model_measure_peak(const ulna_model *model, const char *backend, ulna_type type) {
    for (size_t i = 0; backend && i < model->backend_count; i++) {
        const ulna_backend_instance *instance = &model->backends[i];
        if (strcmp(instance->backend->name, backend) == 0 && instance->backend->measure_peak)
            return instance->backend->measure_peak(instance->state, type);
    }
    return 0;
}
