#include "graph/static_call.h"

#include "base/interruption.h"

ulna_status ulna_static_call_begin(ulna_static_call *s, const ulna_node *node) {
    size_t inputs = node->input_count, count = inputs + node->output_count;
    bool few = count <= ULNA_FEW_OPERANDS;
    s->arena = (ulna_arena){.runtime = node->graph->module->runtime};
    s->error.status = ULNA_OK;
    s->error.message[0] = '\0';
    s->values = few ? s->few_values : ULNA_NEW(&s->arena, ulna_value, count);
    ulna_value **pointers = few ? s->few_pointers : ULNA_NEW(&s->arena, ulna_value *, count);
    if (!s->values || !pointers)
        return ulna_out_of_memory(&s->error);
    for (size_t i = 0; i < count; i++) {
        const ulna_tensor *tensor = i < inputs ? node->inputs[i] : node->outputs[i - inputs];
        pointers[i] = tensor ? &s->values[i] : NULL;
        if (tensor)
            s->values[i] = ulna_tensor_value(tensor);
        if (i >= inputs)
            s->values[i].shape = (ulna_shape){.rank = ULNA_UNKNOWN};
    }
    s->call = (ulna_call){
        .node = node,
        .attrs = node->attrs,
        .inputs = (const ulna_value *const *)pointers,
        .input_count = inputs,
        .outputs = pointers + inputs,
        .output_count = node->output_count,
        .error = &s->error,
    };
    return ULNA_OK;
}

ulna_status ulna_static_call_end(ulna_static_call *s, ulna_status status, ulna_error *error) {
    ulna_arena_release(&s->arena);
    if (status != ULNA_OK)
        ulna_error_set(error, status, "%s", s->error.message);
    return status;
}

ulna_status ulna_static_call_run(ulna_static_call *s) {
    bool has_elements = false;
    for (size_t i = 0; i < s->call.output_count; i++) {
        ulna_value *output = s->call.outputs[i];
        output->size = ulna_type_bytes(output->type, ulna_shape_count(&output->shape));
        has_elements |= output->size > 0;
    }
    if (!has_elements)
        return ULNA_OK;
    const ulna_module *module = s->call.node->graph->module;
    ulna_runtime *runtime = module->runtime;
    /* Only the kernel can be interrupted. A shape rule that has no `interruption` leaves long work
     * to the session. */
    s->call.interruption = module->interruption;
    s->call.scratch = ulna_runtime_allocate(runtime, s->call.scratch_size);
    if (!s->call.scratch)
        return ulna_out_of_memory(&s->error);
    ulna_status status = ulna_node_def(s->call.node)->run(&s->call);
    ulna_runtime_free(runtime, s->call.scratch, s->call.scratch_size);
    /* An interrupted kernel leaves its outputs unfinished. */
    return status == ULNA_OK ? ulna_check_interruption(s->call.interruption, &s->error) : status;
}
