/* Nodes that the user has pinned to a back end by name. */
#include <string.h>

#include "runtime/model.h"

typedef struct ulna_pin_record {
    const char *name;
    const ulna_backend_instance *instance;
    bool is_matched;
} ulna_pin_record;

static ulna_pin_record *match(const ulna_compiler *compiler, const char *name) {
    ulna_pin_record *pin = ulna_name_map_get(&compiler->pins, name, strlen(name));
    if (pin)
        pin->is_matched = true;
    return pin;
}

const ulna_backend_instance *ulna_pinned_backend(const ulna_compiler *compiler,
                                                 const ulna_node *node) {
    if (compiler->pin_count == 0)
        return NULL;
    const ulna_pin_record *pin = match(compiler, node->name);
    for (size_t i = 0; i < node->output_count; i++) {
        const ulna_pin_record *by_output = match(compiler, node->outputs[i]->name);
        pin = pin ? pin : by_output;
    }
    return pin ? pin->instance : NULL;
}

static ulna_status add_pin(ulna_compiler *compiler, const ulna_pin *pin, ulna_error *error) {
    size_t length = strlen(pin->node);
    if (ulna_name_map_get(&compiler->pins, pin->node, length))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "node '%s' is pinned twice", pin->node);
    ulna_pin_record *record = &compiler->pin_records[compiler->pin_count++];
    record->name = pin->node;
    record->instance = ulna_model_find_backend(compiler->model, pin->backend);
    if (!ulna_name_map_set(&compiler->pins, &compiler->arena, pin->node, length, record))
        return ulna_out_of_memory(error);
    return ULNA_OK;
}

ulna_status ulna_read_pins(ulna_compiler *compiler, const ulna_model_options *options,
                           ulna_error *error) {
    if (options->pin_count == 0)
        return ULNA_OK;
    compiler->pin_records = ULNA_NEW(&compiler->arena, ulna_pin_record, options->pin_count);
    if (!compiler->pin_records)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < options->pin_count; i++)
        ULNA_TRY(add_pin(compiler, &options->pins[i], error));

    const ulna_module *module = compiler->model->graph->module;
    for (size_t i = 0; i < module->graph_count; i++)
        for (const ulna_node *node = module->graphs[i]->first_node; node; node = node->next)
            ulna_pinned_backend(compiler, node);
    for (size_t i = 0; i < compiler->pin_count; i++) {
        ulna_pin_record *pin = &compiler->pin_records[i];
        if (!pin->is_matched)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "cannot pin '%s': the model has no node of that name", pin->name);
        pin->is_matched = false;
    }
    return ULNA_OK;
}

void ulna_warn_of_lost_pins(const ulna_compiler *compiler) {
    for (size_t i = 0; i < compiler->pin_count; i++)
        if (!compiler->pin_records[i].is_matched)
            ulna_log(compiler->model->runtime, ULNA_LOG_WARNING,
                     "pinned node '%s' was optimized away, or is one that the runtime carries out",
                     compiler->pin_records[i].name);
}
