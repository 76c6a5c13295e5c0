/* Putting steps in running order, and recording the edges between back ends.
 *
 * A tensor enters a memory domain just before the first step there that reads it, and leaves right
 * after the step that produces it, so one wait covers a whole sequence of steps in the domain.
 */
#include "runtime/model.h"

typedef struct ordering {
    ulna_compiler *compiler;
    ulna_model *model;
    ulna_program *program;
    size_t *device_copies; /* the newest slot of each tensor in each domain, or 0 */
    /* For each tensor and back end: is there a direct edge to it already? */
    bool *is_joined;
    ulna_error *error;
} ordering;

static bool accepts_stride(uint32_t mask, size_t operand) {
    return mask >> (operand < 31 ? operand : 31) & 1U;
}

/* `reader` is NULL for the caller, who reads the graph's outputs. */
static ulna_status note_read(const ordering *o, size_t index, const ulna_step *reader,
                             bool accepts_strides) {
    ulna_slot *slot = &o->program->slots[index];
    if (slot->tensor->producer && !slot->is_stored)
        return ulna_fail(o->error, ULNA_ERROR_BACKEND,
                         "tensor '%s' is needed, but no step has stored it", slot->tensor->name);
    slot->is_read = true;
    slot->last_step = reader ? reader->index : SIZE_MAX;
    slot->may_stride &= accepts_strides;
    slot->is_persistent |=
        slot->is_stored && slot->dependence < (reader ? reader->dependence : ULNA_ON_DATA);
    return ULNA_OK;
}

/* Appends a step whose slots are known. */
static ulna_status append(const ordering *o, ulna_step *step) {
    ulna_model *model = o->model;
    ulna_program *program = o->program;
    const ulna_step_desc *desc = &step->desc;
    bool is_run = step->kind != ULNA_STEP_SHAPE;
    step->index = program->step_count;
    step->info.index = model->step_count;
    for (size_t i = 0; i < desc->node_count && step->kind != ULNA_STEP_TRANSFER; i++)
        program->nodes[desc->nodes[i]->id].step_index = step->index;
    for (size_t i = 0; i < desc->input_count && is_run; i++) {
        if (!desc->inputs[i])
            continue;
        ULNA_TRY(note_read(o, step->input_slots[i], step, accepts_stride(desc->strided_inputs, i)));
        program->slots[step->input_slots[i]].is_read_on_host |= !step->device;
    }
    for (size_t i = 0; i < desc->output_count; i++) {
        ulna_slot *slot = &program->slots[step->output_slots[i]];
        slot->is_stored = true;
        slot->dependence = step->dependence;
        slot->first_step = slot->last_step = step->index;
        slot->may_stride = accepts_stride(desc->strided_outputs, i) && !slot->needs_own_buffer;
    }
    if (!ULNA_APPEND(&model->arena, model->steps, model->step_count, step) ||
        (is_run && !ULNA_APPEND(&model->arena, program->steps, program->step_count, step)))
        return ulna_out_of_memory(o->error);
    return ULNA_OK;
}

static const ulna_step *step_of(const ordering *o, const ulna_node *node) {
    return node ? o->program->nodes[node->id].step : NULL;
}

/* Names the host's end of an edge: the step's back end if that works on the host, or "runtime". */
static const char *name_on_host(const ulna_step *step) {
    return step && !step->device ? step->info.backend : "runtime";
}

static const ulna_edge_info *add_edge(const ordering *o, ulna_edge_info edge) {
    ulna_model *model = o->model;
    const ulna_edge_info *copy = ulna_arena_copy(&model->arena, &edge, 1, sizeof edge);
    return copy && ULNA_APPEND(&model->arena, model->edges, model->edge_count, copy) ? copy : NULL;
}

static ulna_status join_directly(const ordering *o, const ulna_tensor *tensor,
                                 const ulna_step *reader) {
    const ulna_step *producer = step_of(o, tensor->producer);
    if (!producer || producer->device || producer->info.backend == reader->info.backend)
        return ULNA_OK;
    const ulna_backend_instance *from = ulna_model_find_backend(o->model, producer->info.backend);
    const ulna_backend_instance *to = ulna_model_find_backend(o->model, reader->info.backend);
    if (!from || !to)
        return ULNA_OK;
    bool *is_joined =
        &o->is_joined[tensor->id * o->model->backend_count + (size_t)(to - o->model->backends)];
    ulna_edge_info edge = {tensor, producer->info.backend, reader->info.backend, ULNA_EDGE_DIRECT};
    if (!*is_joined && !add_edge(o, edge))
        return ulna_out_of_memory(o->error);
    *is_joined = true;
    return ULNA_OK;
}

static ulna_status place_on_host(const ordering *o, ulna_step *step) {
    const ulna_step_desc *desc = &step->desc;
    for (size_t i = 0; i < desc->input_count; i++) {
        if (!desc->inputs[i])
            continue;
        step->input_slots[i] = desc->inputs[i]->id;
        ULNA_TRY(join_directly(o, desc->inputs[i], step));
    }
    for (size_t i = 0; i < desc->output_count; i++)
        step->output_slots[i] = desc->outputs[i]->id;
    return append(o, step);
}

static size_t *device_copy_of(const ordering *o, const ulna_tensor *tensor,
                              const ulna_device *device) {
    return &o->device_copies[tensor->id * (o->model->domain_count - 1) + device->index - 1];
}

static size_t add_device_copy(const ordering *o, const ulna_tensor *tensor, const ulna_step *step) {
    ulna_program *program = o->program;
    program->slots[program->slot_count] =
        (ulna_slot){.tensor = tensor, .device = step->device, .segment = step->segment};
    return *device_copy_of(o, tensor, step->device) = program->slot_count++;
}

/* One end of the edge is the back end of `served`, and `device_copy` is the tensor's slot there. */
static ulna_status add_transfer(const ordering *o, const ulna_step *served, ulna_edge_info edge,
                                size_t device_copy) {
    const ulna_tensor *tensor = edge.tensor;
    bool is_shared = served->device->domain.shares_host_memory;
    edge.strategy = is_shared ? ULNA_EDGE_IMPORTED : ULNA_EDGE_COPIED;
    o->program->slots[device_copy].is_external =
        is_shared || tensor->is_input || tensor->output_count > 0;
    ulna_slot *host = &o->program->slots[tensor->id];
    host->needs_own_buffer |= is_shared;
    host->is_read_on_host |= host->peer && (host->peer != served->device || !tensor->is_input);
    host->peer = host->peer ? host->peer : served->device;

    const ulna_edge_info *kept = add_edge(o, edge);
    ulna_step *step = kept ? ulna_make_transfer(o->compiler, served, kept) : NULL;
    if (!step)
        return ulna_out_of_memory(o->error);
    bool is_inward = edge.to == served->device->backend;
    step->input_slots[0] = is_inward ? tensor->id : device_copy;
    step->output_slots[0] = is_inward ? device_copy : tensor->id;
    return append(o, step);
}

static ulna_status upload_constant(const ordering *o, ulna_slot *device_copy) {
    ulna_value value = ulna_tensor_value(device_copy->tensor);
    ulna_error failure = {0};
    ulna_status status =
        ulna_device_allocate(device_copy->device, value.size, &device_copy->constant, &failure);
    ulna_transfer upload = {device_copy->constant, 0, value.data, value.size, .to_domain = true};
    if (status == ULNA_OK)
        status = ulna_device_transfer(device_copy->device, upload, &failure);
    return status == ULNA_OK ? ULNA_OK : ulna_fail(o->error, status, "%s", failure.message);
}

static ulna_status bring_in(const ordering *o, const ulna_tensor *tensor, const ulna_step *step,
                            size_t *device_copy) {
    *device_copy = *device_copy_of(o, tensor, step->device);
    if (*device_copy &&
        (tensor->is_constant || o->program->slots[*device_copy].segment == step->segment))
        return ULNA_OK;
    *device_copy = add_device_copy(o, tensor, step);
    if (tensor->is_constant)
        return upload_constant(o, &o->program->slots[*device_copy]);
    ulna_edge_info edge = {tensor, name_on_host(step_of(o, tensor->producer)),
                           .to = step->device->backend};
    return add_transfer(o, step, edge, *device_copy);
}

/* Names whoever needs a device step's output on the host, or returns NULL if nobody does. */
static const char *find_recipient(const ordering *o, const ulna_tensor *tensor,
                                  const ulna_step *producer) {
    ULNA_FOR_EACH_USE (use, tensor) {
        const ulna_step *reader = step_of(o, use->node);
        if (reader->device != producer->device && reader->kind != ULNA_STEP_SHAPE)
            return name_on_host(reader);
    }
    return tensor->output_count > 0 || o->program->slots[tensor->id].needs_own_buffer ? "runtime"
                                                                                      : NULL;
}

static ulna_status place_in_domain(const ordering *o, ulna_step *step) {
    const ulna_step_desc *desc = &step->desc;
    for (size_t i = 0; i < desc->input_count; i++)
        if (desc->inputs[i])
            ULNA_TRY(bring_in(o, desc->inputs[i], step, &step->input_slots[i]));
    for (size_t i = 0; i < desc->output_count; i++)
        step->output_slots[i] = add_device_copy(o, desc->outputs[i], step);
    ULNA_TRY(append(o, step));
    for (size_t i = 0; i < desc->output_count; i++) {
        ulna_edge_info edge = {desc->outputs[i], step->device->backend,
                               .to = find_recipient(o, desc->outputs[i], step)};
        if (edge.to)
            ULNA_TRY(add_transfer(o, step, edge, step->output_slots[i]));
    }
    return ULNA_OK;
}

/* A step takes the place of its last node. */
static ulna_status order_nodes(const ordering *o, const ulna_segment *segment,
                               ulna_dependence dependence) {
    for (size_t i = 0; i < segment->node_count; i++) {
        ulna_step *step = o->program->nodes[segment->node_ids[i]].step;
        if (step->dependence == dependence && --step->unplaced_nodes == 0)
            ULNA_TRY(step->device ? place_in_domain(o, step) : place_on_host(o, step));
    }
    return ULNA_OK;
}

static void add_waits(const ulna_program *program, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        const ulna_device *next = i + 1 < end ? program->steps[i + 1]->device : NULL;
        program->steps[i]->ends_with_wait = program->steps[i]->device != next;
    }
}

static ulna_status order_segment(const ordering *o, ulna_segment *segment) {
    ulna_program *program = o->program;
    segment->first_step = program->step_count;
    ULNA_TRY(order_nodes(o, segment, ULNA_ON_CONSTANTS));
    ULNA_TRY(order_nodes(o, segment, ULNA_ON_SHAPES));
    segment->first_data_step = program->step_count;
    ULNA_TRY(order_nodes(o, segment, ULNA_ON_DATA));
    segment->end_step = program->step_count;
    /* The cached steps end with a wait of their own, so that no failed result is kept. */
    add_waits(program, segment->first_step, segment->first_data_step);
    add_waits(program, segment->first_data_step, segment->end_step);
    return ULNA_OK;
}

/* Call it once all readers are known. A control step that sets its own shapes also finds its own
 * memory, so its outputs are not listed. */
static bool list_results(const ordering *o, ulna_segment *segment) {
    const ulna_program *program = o->program;
    size_t most = 0;
    for (size_t index = segment->first_step; index < segment->end_step; index++)
        most += program->steps[index]->desc.output_count;
    segment->results = ULNA_NEW(&o->model->arena, size_t, most);
    if (!segment->results)
        return false;
    for (size_t index = segment->first_step; index < segment->end_step; index++) {
        const ulna_step *step = program->steps[index];
        for (size_t i = 0; i < step->desc.output_count && !step->sets_own_shapes; i++) {
            ulna_slot *slot = &program->slots[step->output_slots[i]];
            slot->is_persistent |= slot->needs_own_buffer && step->dependence != ULNA_ON_DATA;
            slot->needs_own_buffer |= slot->is_persistent;
            segment->results[segment->result_count++] = step->output_slots[i];
        }
    }
    return true;
}

/* Makes room for a device copy of each operand of each step in a domain. */
static bool make_room_for_device_copies(ulna_program *program, ulna_arena *arena) {
    size_t most = program->slot_count;
    for (const ulna_node *node = program->graph->first_node; node; node = node->next) {
        const ulna_step *step = program->nodes[node->id].step;
        if (step->device && step->desc.nodes[0] == node)
            most += step->desc.input_count + step->desc.output_count;
    }
    if (most == program->slot_count)
        return true;
    ulna_slot *slots = ULNA_NEW(arena, ulna_slot, most);
    for (size_t i = 0; slots && i < program->slot_count; i++)
        slots[i] = program->slots[i];
    program->slots = slots ? slots : program->slots;
    return slots != NULL;
}

ulna_status ulna_order_steps(ulna_compiler *compiler, ulna_error *error) {
    ulna_model *model = compiler->model;
    ulna_program *program = compiler->program;
    const ulna_graph *graph = program->graph;
    ordering o = {
        .compiler = compiler,
        .model = model,
        .program = program,
        .device_copies =
            ULNA_NEW(&compiler->arena, size_t, graph->tensor_count * (model->domain_count - 1)),
        .is_joined = ULNA_NEW(&compiler->arena, bool, graph->tensor_count * model->backend_count),
        .error = error,
    };
    if (!o.device_copies || !o.is_joined || !make_room_for_device_copies(program, &model->arena))
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < program->segment_count; i++)
        ULNA_TRY(order_segment(&o, &program->segments[i]));
    for (size_t i = 0; i < graph->output_count; i++)
        ULNA_TRY(note_read(&o, graph->outputs[i].tensor->id, NULL, false));
    for (size_t i = 0; i < program->segment_count; i++)
        if (!list_results(&o, &program->segments[i]))
            return ulna_out_of_memory(error);
    return ULNA_OK;
}
