#include "backends/cpu/step.h"

#include <string.h>

bool ulna_cpu_is_uncovered(const ulna_cpu_compiler *compiler, const ulna_node *node) {
    return node && compiler->cpu->host->is_open(compiler->host_compiler, node) &&
           !(compiler->is_deferred && compiler->is_deferred[node->id]);
}

const ulna_node *ulna_cpu_sole_reader(const ulna_cpu_compiler *compiler,
                                      const ulna_tensor *tensor) {
    if (tensor->output_count > 0 || !tensor->first_use)
        return NULL;
    const ulna_node *reader = tensor->first_use->node;
    for (const ulna_use *use = tensor->first_use; use; use = use->next)
        if (use->node != reader)
            return NULL;
    return ulna_cpu_is_uncovered(compiler, reader) ? reader : NULL;
}

void *ulna_cpu_allocate(const ulna_cpu_compiler *compiler, size_t size) {
    return compiler->cpu->host->allocate(compiler->host_compiler, size);
}

ulna_status ulna_cpu_add_step(ulna_cpu_compiler *compiler, const ulna_step_desc *step) {
    ulna_step_desc sized = *step;
    sized.size = sizeof sized;
    return compiler->cpu->host->add_step(compiler->host_compiler, &sized, compiler->error);
}

ulna_status ulna_cpu_add_node_step(ulna_cpu_compiler *compiler, const ulna_node *node,
                                   ulna_step_desc step, const void *compiled, size_t size) {
    void *copy = ulna_cpu_allocate(compiler, size);
    if (!copy)
        return ulna_out_of_memory(compiler->error);
    step.compiled = memcpy(copy, compiled, size);
    step.nodes = &node;
    step.node_count = 1;
    step.inputs = (const ulna_tensor *const *)node->inputs;
    step.input_count = node->input_count;
    step.outputs = (const ulna_tensor *const *)node->outputs;
    step.output_count = node->output_count;
    return ulna_cpu_add_step(compiler, &step);
}
