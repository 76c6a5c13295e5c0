/* Starting the back ends that a model names, each with its own options. */
#include <string.h>

#include "runtime/model.h"

const char *ulna_key_for(const char *backend, const char *key) {
    size_t length = strlen(backend);
    return key && strncmp(key, backend, length) == 0 && key[length] == '.' ? key + length + 1
                                                                           : NULL;
}

size_t ulna_handles_for(const char *backend, const ulna_handle *handles, size_t count,
                        ulna_handle *own) {
    size_t own_count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *key = ulna_key_for(backend, handles[i].key);
        if (key)
            own[own_count++] = (ulna_handle){key, handles[i].object};
    }
    return own_count;
}

const ulna_backend_instance *ulna_model_find_backend(const ulna_model *model, const char *name) {
    for (size_t i = 0; name && i < model->backend_count; i++)
        if (strcmp(model->backends[i].backend->name, name) == 0)
            return &model->backends[i];
    return NULL;
}

static ulna_status configure(ulna_model *model, const char *name, const ulna_model_options *options,
                             ulna_backend_config *config, ulna_error *error) {
    ulna_option *own = ULNA_NEW(&model->arena, ulna_option, options->option_count);
    ulna_handle *handles = ULNA_NEW(&model->arena, ulna_handle, options->handle_count);
    if (!own || !handles)
        return ulna_out_of_memory(error);
    *config = (ulna_backend_config){
        .host = &ulna_host_table,
        .options = own,
        .fast_math = options->fast_math,
        .handles = handles,
        .handle_count = ulna_handles_for(name, options->handles, options->handle_count, handles),
    };
    for (size_t i = 0; i < options->option_count; i++) {
        ulna_option option = {ulna_key_for(name, options->options[i].key),
                              options->options[i].value};
        if (!option.key)
            continue;
        if (strcmp(option.key, "fast_math") != 0)
            own[config->option_count++] = option;
        else if (strcmp(option.value, "0") == 0 || strcmp(option.value, "1") == 0)
            config->fast_math = option.value[0] == '1';
        else
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "option '%s.fast_math' is 0 or 1, not '%s'", name, option.value);
    }
    model->may_use_16_bits |= config->fast_math;
    return ULNA_OK;
}

static ulna_status start_domain(ulna_model *model, ulna_backend_instance *instance,
                                ulna_error *error) {
    const ulna_backend *backend = instance->backend;
    const ulna_memory_domain *domain = backend->domain ? backend->domain(instance->state) : NULL;
    if (!domain)
        return ULNA_OK;
    ulna_device *device = ULNA_NEW(&model->arena, ulna_device, 1);
    if (!device || !ulna_arena_reserve(&model->arena, &model->domains, model->domain_count,
                                       sizeof *model->domains))
        return ulna_out_of_memory(error);
    device->instance = instance->state;
    device->backend = backend->name;
    device->index = model->domain_count;
    ULNA_TRY(ulna_device_init(device, domain, error));
    instance->device = model->domains[model->domain_count++] = device;
    return ULNA_OK;
}

/* A back end that cannot start stays in the list, to decline every node with its reason. */
static ulna_status start(ulna_model *model, const ulna_backend *backend,
                         const ulna_model_options *options, ulna_error *error) {
    if (ulna_model_find_backend(model, backend->name))
        return ULNA_OK;
    ulna_backend_config config;
    ULNA_TRY(configure(model, backend->name, options, &config, error));
    if (!ulna_arena_reserve(&model->arena, &model->backends, model->backend_count,
                            sizeof *model->backends))
        return ulna_out_of_memory(error);

    ulna_backend_instance instance = {.backend = backend};
    ulna_error detail = {0};
    ulna_status status = backend->create(&config, &instance.state, &detail);
    if (status == ULNA_OK) {
        status = start_domain(model, &instance, &detail);
        if (status != ULNA_OK)
            backend->destroy(instance.state);
    }
    if (status == ULNA_ERROR_ARGUMENT)
        return ulna_fail(error, status, "back end '%s': %s", backend->name, detail.message);
    if (status != ULNA_OK) {
        instance.failure = ulna_arena_format(&model->arena, "cannot start: %s", detail.message);
        if (!instance.failure)
            return ulna_out_of_memory(error);
        ulna_log(model->runtime, ULNA_LOG_WARNING, "%s %s", backend->name, instance.failure);
    }
    model->backends[model->backend_count++] = instance;
    return ULNA_OK;
}

static ulna_status start_named(ulna_model *model, const char *name, size_t length,
                               const ulna_model_options *options, ulna_error *error) {
    const ulna_backend *backend = ulna_runtime_find_backend(model->runtime, name, length);
    if (backend)
        return start(model, backend, options, error);
    ulna_error_set(error, ULNA_ERROR_ARGUMENT, "there is no back end named '%.*s'; the choices are",
                   (int)length, name);
    for (size_t i = 0; i < ulna_runtime_backend_count(model->runtime); i++)
        ulna_error_append(error, "%s %s", i ? "," : "",
                          ulna_runtime_backend_name(model->runtime, i));
    const char *skipped;
    for (size_t i = 0; (skipped = ulna_runtime_skipped_plugin(model->runtime, i)); i++)
        ulna_error_append(error, "; skipped %s", skipped);
    return ULNA_ERROR_ARGUMENT;
}

/* Only its back end can tell that a key is unknown, so that is started even if it gets no node. */
static ulna_status start_owner(ulna_model *model, const char *key,
                               const ulna_model_options *options, ulna_error *error) {
    const char *dot = strchr(key, '.');
    const ulna_backend *backend =
        dot ? ulna_runtime_find_backend(model->runtime, key, (size_t)(dot - key)) : NULL;
    if (!backend)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "unknown option '%s'; a key begins with a back end's name and a dot", key);
    return start(model, backend, options, error);
}

static ulna_status check_lists(const ulna_model_options *options, ulna_error *error) {
    for (size_t i = 0; i < options->option_count; i++)
        if (!options->options || !options->options[i].key || !options->options[i].value)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT, "option %zu lacks a key or a value", i);
    for (size_t i = 0; i < options->handle_count; i++)
        if (!options->handles || !options->handles[i].key)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT, "handle %zu lacks a key", i);
    for (size_t i = 0; i < options->pin_count; i++)
        if (!options->pins || !options->pins[i].node || !options->pins[i].backend)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT, "pin %zu lacks a node or a back end", i);
    return ULNA_OK;
}

ulna_status ulna_start_backends(ulna_model *model, const ulna_model_options *options,
                                ulna_error *error) {
    ULNA_TRY(check_lists(options, error));
    if (!ULNA_APPEND(&model->arena, model->domains, model->domain_count, NULL))
        return ulna_out_of_memory(error);
    const char *usual = ULNA_WITH_CPU ? "cpu,reference" : "reference";
    const char *list = options->backends ? options->backends : usual;
    do {
        list += strspn(list, " ");
        size_t length = strcspn(list, ", ");
        ULNA_TRY(start_named(model, list, length, options, error));
        list += length + strspn(list + length, ", ");
    } while (*list);
    model->listed_count = model->backend_count;

    for (size_t i = 0; i < options->pin_count; i++) {
        const char *name = options->pins[i].backend;
        ULNA_TRY(start_named(model, name, strlen(name), options, error));
    }
    for (size_t i = 0; i < options->option_count; i++)
        ULNA_TRY(start_owner(model, options->options[i].key, options, error));
    for (size_t i = 0; i < options->handle_count; i++)
        ULNA_TRY(start_owner(model, options->handles[i].key, options, error));
    return ULNA_OK;
}

void ulna_stop_backends(ulna_model *model) {
    for (size_t i = 0; i < model->backend_count; i++) {
        const ulna_backend_instance *instance = &model->backends[i];
        if (instance->device)
            ulna_device_destroy(instance->device);
        if (!instance->failure)
            instance->backend->destroy(instance->state);
    }
}
