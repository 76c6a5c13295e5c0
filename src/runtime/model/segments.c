/* Cutting a program wherever a shape depends on data that is computed just before it. */
#include "runtime/model.h"

static bool is_known_when_reshaping(const ulna_program *program, const ulna_tensor *tensor) {
    return tensor->is_constant ||
           (tensor->producer && program->nodes[tensor->producer->id].is_shape_arithmetic);
}

static bool reads_only_shapes(const ulna_node *node) {
    return ulna_node_def(node)->flags & ULNA_OP_READS_SHAPES;
}

static bool is_shape_arithmetic(const ulna_program *program, const ulna_node *node) {
    /* An assertion about shapes then fails ahead of the nodes that it guards. */
    if (node->custom || (ulna_node_has_effects(node) && node->op != ULNA_OP_ASSERT))
        return false;
    for (size_t i = 0; i < node->input_count && !reads_only_shapes(node); i++)
        if (node->inputs[i] && !is_known_when_reshaping(program, node->inputs[i]))
            return false;
    return true;
}

static bool sets_own_shapes(const ulna_node *node) {
    for (size_t i = 0; i < node->output_count && ulna_node_has_effects(node); i++)
        if (!ulna_shape_is_known(&node->outputs[i]->shape))
            return true;
    return false;
}

static bool is_made_in(const ulna_program *program, const ulna_tensor *tensor, size_t segment) {
    return tensor->producer && program->nodes[tensor->producer->id].segment == segment;
}

/* Must the segment have run before this node's shapes can be inferred? */
static bool must_wait_for(const ulna_program *program, const ulna_node *node, size_t segment) {
    for (size_t i = 0; i < node->input_count; i++) {
        const ulna_tensor *input = node->inputs[i];
        if (!input || !is_made_in(program, input, segment))
            continue;
        if (program->nodes[input->producer->id].sets_own_shapes ||
            (ulna_node_needs_data_for_shape(node, i) && !is_known_when_reshaping(program, input)))
            return true;
    }
    return false;
}

static bool cut(ulna_program *program, ulna_arena *arena) {
    ulna_segment segment = {.first_node = program->graph->first_node};
    for (const ulna_node *node = segment.first_node; node; node = node->next) {
        if (must_wait_for(program, node, program->segment_count)) {
            segment.end_node = node;
            if (!ULNA_APPEND(arena, program->segments, program->segment_count, segment))
                return false;
            segment = (ulna_segment){.first_node = node};
        }
        program->nodes[node->id] = (ulna_node_info){
            .segment = program->segment_count,
            .is_shape_arithmetic = is_shape_arithmetic(program, node),
            .sets_own_shapes = sets_own_shapes(node),
        };
    }
    return ULNA_APPEND(arena, program->segments, program->segment_count, segment);
}

/* `places` holds, for each tensor, its place among the imports of the last segment to read it. */
static bool find_inputs(ulna_program *program, size_t index, size_t *places, ulna_arena *arena) {
    ulna_segment *segment = &program->segments[index];
    for (const ulna_node *node = segment->first_node; node != segment->end_node;
         node = node->next) {
        bool computes_early =
            program->nodes[node->id].is_shape_arithmetic && !reads_only_shapes(node);
        for (size_t i = 0; i < node->input_count; i++) {
            const ulna_tensor *input = node->inputs[i];
            if (!input)
                continue;
            bool needs_data = computes_early || ulna_node_needs_data_for_shape(node, i);
            program->slots[input->id].is_read |= needs_data;
            program->slots[input->id].is_read_on_host |= needs_data;
            if (input->is_constant || is_made_in(program, input, index))
                continue;
            size_t *place = &places[input->id];
            if (*place >= segment->input_count || segment->inputs[*place].tensor != input) {
                *place = segment->input_count;
                ulna_segment_input import = {.tensor = input};
                if (!ULNA_APPEND(arena, segment->inputs, segment->input_count, import))
                    return false;
            }
            segment->inputs[*place].watch_data |= needs_data;
            program->slots[input->id].needs_own_buffer |= !reads_only_shapes(node);
        }
    }
    return true;
}

ulna_status ulna_find_segments(ulna_program *program, ulna_arena *arena, ulna_error *error) {
    const ulna_graph *graph = program->graph;
    program->nodes = ULNA_NEW(arena, ulna_node_info, graph->next_node_id);
    program->slots = ULNA_NEW(arena, ulna_slot, graph->tensor_count);
    size_t *places = ULNA_NEW(arena, size_t, graph->tensor_count);
    if (!program->nodes || !program->slots || !places || !cut(program, arena))
        return ulna_out_of_memory(error);
    for (; program->slot_count < graph->tensor_count; program->slot_count++)
        program->slots[program->slot_count].tensor = graph->tensors[program->slot_count];
    for (size_t i = 0; i < program->segment_count; i++)
        if (!find_inputs(program, i, places, arena))
            return ulna_out_of_memory(error);
    for (size_t i = 0; i < graph->output_count; i++) {
        const ulna_tensor *output = graph->outputs[i].tensor;
        program->slots[output->id].needs_own_buffer |=
            !is_made_in(program, output, program->segment_count - 1);
    }
    return ULNA_OK;
}
