/* Listing what has to be redone when a tensor changes. Reshaping could follow the graph's use lists
 * instead, but would then spend most of its time on cache misses. */
#include "runtime/model.h"

/* Until the list has memory, this only counts. Then it fills each tensor's range from the end. */
static void add(ulna_program *program, const ulna_tensor *tensor, size_t segment, size_t index,
                ulna_dependent_kind kind) {
    if (!tensor || tensor->is_constant)
        return;
    size_t *start = &program->first_dependents[tensor->id];
    if (program->dependents)
        program->dependents[--*start] = (ulna_dependent){(uint32_t)index, (uint32_t)segment, kind};
    else
        ++*start;
}

static void add_all(ulna_program *program) {
    for (const ulna_node *node = program->graph->first_node; node; node = node->next)
        for (size_t i = 0; i < node->input_count; i++)
            add(program, node->inputs[i], program->nodes[node->id].segment, node->id,
                ulna_reshaping_reads(program, node, i) ? ULNA_NODE_READS_DATA
                                                       : ULNA_NODE_READS_SHAPE);
    /* A step's inputs need not be those of its nodes, as a transfer's are not. */
    for (size_t index = 0; index < program->step_count; index++) {
        const ulna_step *step = program->steps[index];
        for (size_t i = 0; i < step->desc.input_count; i++)
            add(program, step->desc.inputs[i], step->segment, index, ULNA_STEP_READS_SHAPE);
    }
}

ulna_status ulna_list_dependents(ulna_program *program, ulna_arena *arena, ulna_error *error) {
    size_t tensor_count = program->graph->tensor_count;
    program->first_dependents = ULNA_NEW(arena, size_t, tensor_count + 1);
    if (!program->first_dependents)
        return ulna_out_of_memory(error);
    add_all(program);
    for (size_t id = 0; id < tensor_count; id++)
        program->first_dependents[id + 1] += program->first_dependents[id];
    program->dependents = ULNA_NEW(arena, ulna_dependent, program->first_dependents[tensor_count]);
    if (!program->dependents)
        return ulna_out_of_memory(error);
    add_all(program);
    return ULNA_OK;
}
