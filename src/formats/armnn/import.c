/* An Arm NN file: its layers, which may come in any order, and their connections. */
#include <string.h>

#include "base/name_map.h"
#include "formats/armnn/layer.h"

/* The slots of the schema's tables. */
/* clang-format off */
enum { GRAPH_LAYERS, GRAPH_INPUT_IDS, GRAPH_OUTPUT_IDS, GRAPH_FEATURES };
enum { FEATURE_BINDING_IDS, FEATURE_WEIGHTS_LAYOUT, FEATURE_CONSTANT_INPUTS, FEATURE_COUNT };
enum { ANY_KIND, ANY_LAYER };
enum { BINDABLE_BASE, BINDABLE_ID };
enum { BASE_INDEX, BASE_NAME, BASE_TYPE, BASE_INPUTS, BASE_OUTPUTS };
enum { INPUT_INDEX, INPUT_CONNECTION, INPUT_IS_OVERRIDDEN, INPUT_INFO };
enum { OUTPUT_INDEX, OUTPUT_INFO };
/* clang-format on */

typedef struct entry {
    ulna_armnn_layer layer;
    const char *name;
    uint32_t index, binding;
    ulna_fb_vector input_slots, output_slots;
    size_t ready_count; /* of its input slots */
    bool is_waiting, is_lowered;
} entry;

typedef struct reader {
    ulna_builder b;
    ulna_arena arena;
    ulna_flatbuffer buffer;
    ulna_expansion_budget budget;
    ulna_fb_table root;
    entry *entries;
    size_t entry_count;
    ulna_name_map by_index;
    ulna_name_map inputs, outputs; /* by the ids in the graph's lists */
} reader;

static bool is_ok(const reader *r) {
    return r->b.status == ULNA_OK && !r->buffer.is_broken;
}

static void *allocated(reader *r, void *memory) {
    return memory ? memory : ulna_build_fail(&r->b, ULNA_ERROR_MEMORY, "out of memory");
}

static void remember(reader *r, ulna_name_map *map, const uint32_t *key, entry *e) {
    if (ulna_name_map_get(map, (const char *)key, sizeof *key))
        ulna_build_fail(&r->b, ULNA_ERROR_INVALID, "two layers have the number %u", *key);
    if (!ulna_name_map_set(map, &r->arena, (const char *)key, sizeof *key, e))
        allocated(r, NULL);
}

static entry *recall(reader *r, const ulna_name_map *map, uint32_t key) {
    entry *found = ulna_name_map_get(map, (const char *)&key, sizeof key);
    if (!found)
        ulna_build_fail(&r->b, ULNA_ERROR_INVALID, "no layer has the number %u", key);
    return found;
}

/* The layers' lowerings */

/* A stand-in is for an operator that Arm NN lacked. It runs the one registered under its name. */
static void lower_stand_in(ulna_source_op *op) {
    /* The layer's slots tell these. */
    ULNA_DISMISS_OPTIONS(op, "numInputs", "numOutputs");
    ulna_lowering_build_registered(op, op->b->name);
}

static void lower_input(ulna_source_op *op) {
    ulna_builder *b = op->b;
    b->status = ulna_graph_add_input(b->graph, op->output_descs, op->outputs, b->error);
}

static void lower_output(ulna_source_op *op) {
    ulna_builder *b = op->b;
    b->status = ulna_graph_add_output(b->graph, op->inputs[0], *b->name ? b->name : NULL, b->error);
}

static const ulna_lowering own_lowerings[] = {
    ULNA_LOWERING(Input, 0, 1, lower_input, 0),
    ULNA_LOWERING(Output, 1, 0, lower_output, 0),
    ULNA_LOWERING(StandIn, 0, 0, lower_stand_in, 0),
    {0},
};

static const ulna_lowering *const tables[] = {
    own_lowerings,
    ulna_armnn_elementwise_lowerings,
    ulna_armnn_layout_lowerings,
    ulna_armnn_convolution_lowerings,
    ulna_armnn_recurrent_lowerings,
    ulna_armnn_reduce_lowerings,
    ulna_armnn_view_lowerings,
    ulna_armnn_window_lowerings,
};

static const ulna_lowering *find_lowering(const ulna_armnn_kind *kind) {
    const ulna_lowering *lowering = NULL;
    for (size_t i = 0; kind && !lowering && i < ULNA_COUNT_OF(tables); i++)
        lowering = ulna_search_lowerings(tables[i], kind->name, false);
    return lowering;
}

static bool is_lowered_by(const entry *e, void (*lower)(ulna_source_op *)) {
    return e->layer.op.lowering && e->layer.op.lowering->lower == lower;
}

/* Listing the layers */

static ulna_source_option find_option(const ulna_source_op *op, const char *name) {
    ulna_source_option option = ulna_search_fields(ulna_armnn_descriptor(op),
                                                   ulna_armnn_layer_of(op)->kind->descriptor, name);
    ulna_armnn_spend(op, ulna_type_bytes(option.type, (int64_t)option.count));
    return option;
}

static void refuse_unread_options(const ulna_source_op *op) {
    ulna_fb_table descriptor = ulna_armnn_descriptor(op);
    if (ulna_armnn_spend(op, descriptor.slot_count))
        ulna_refuse_unread_fields(op, descriptor, ulna_armnn_layer_of(op)->kind->descriptor);
}

static const ulna_feeder feeder = {find_option, .refuse_unread_options = refuse_unread_options};

static uint64_t feature(const reader *r, size_t slot) {
    return ulna_fb_unsigned(ulna_fb_child(r->root, GRAPH_FEATURES), slot, sizeof(uint32_t));
}

static void list_layer(reader *r, entry *e, ulna_fb_table any, ulna_storage *file) {
    const ulna_armnn_kind *kind = ulna_armnn_kind_of(ulna_fb_unsigned(any, ANY_KIND, 1));
    e->layer = (ulna_armnn_layer){
        .op = {.lowering = find_lowering(kind), .b = &r->b, .arena = &r->arena, .feeder = &feeder},
        .kind = kind,
        .table = ulna_fb_child(any, ANY_LAYER),
        .file = file,
        .budget = &r->budget,
        .has_old_depthwise_weights = feature(r, FEATURE_WEIGHTS_LAYOUT) == 0,
    };
    ulna_fb_table base = ulna_fb_child(e->layer.table, ULNA_ARMNN_BASE);
    bool is_input = is_lowered_by(e, lower_input), is_output = is_lowered_by(e, lower_output);
    if (is_input || is_output) {
        e->binding = (uint32_t)ulna_fb_unsigned(base, BINDABLE_ID, sizeof(uint32_t));
        base = ulna_fb_child(base, BINDABLE_BASE);
    }
    ulna_fb_vector name = ulna_fb_scalars(base, BASE_NAME, 1);
    e->name = allocated(
        r, ulna_arena_text(&r->arena, name.data ? (const char *)name.data : "", name.count));
    e->index = (uint32_t)ulna_fb_unsigned(base, BASE_INDEX, sizeof(uint32_t));
    e->input_slots = ulna_fb_children(base, BASE_INPUTS);
    e->output_slots = ulna_fb_children(base, BASE_OUTPUTS);
    /* Files that were not written by Arm NN may give an Input input slots, and an Output output
     * slots. */
    e->input_slots.count = is_input ? 0 : e->input_slots.count;
    e->output_slots.count = is_output ? 0 : e->output_slots.count;
    /* Each slot may take a tensor, and each tensor a copy of the name. */
    uint64_t slots = (uint64_t)e->input_slots.count + e->output_slots.count;
    ulna_armnn_spend(&e->layer.op, (slots + 1) * (sizeof(ulna_tensor) + name.count));
    remember(r, &r->by_index, &e->index, e);
    if (is_input || is_output)
        remember(r, is_input ? &r->inputs : &r->outputs,
                 feature(r, FEATURE_BINDING_IDS) ? &e->binding : &e->index, e);
}

/* Names what Ulna lacks to run a layer, or gives NULL. */
static const char *lack_of(reader *r, const entry *e, ulna_fb_table any) {
    if (!e->layer.kind)
        return ulna_arena_format(&r->arena, "kind %d", (int)ulna_fb_unsigned(any, ANY_KIND, 1));
    if (is_lowered_by(e, lower_stand_in) &&
        !ulna_runtime_find_op(r->b.graph->module->runtime, e->name))
        return ulna_arena_format(&r->arena, "the stand-in '%s'", e->name);
    return e->layer.op.lowering ? NULL : e->layer.kind->name;
}

static void list_layers(reader *r, ulna_storage *file) {
    ulna_fb_vector layers = ulna_fb_children(r->root, GRAPH_LAYERS);
    ulna_name_map seen = {0};
    ulna_error missing = {0};
    r->entries = allocated(r, ULNA_NEW(&r->arena, entry, layers.count));
    for (; r->entry_count < layers.count && is_ok(r); r->entry_count++) {
        entry *e = &r->entries[r->entry_count];
        ulna_fb_table any = ulna_fb_child_at(layers, r->entry_count);
        list_layer(r, e, any, file);
        const char *lack = is_ok(r) ? lack_of(r, e, any) : NULL;
        if (lack && !ulna_name_map_get(&seen, lack, strlen(lack))) {
            ulna_error_append(&missing, "%s%s", *missing.message ? ", " : "", lack);
            ulna_name_map_set(&seen, &r->arena, lack, strlen(lack), e);
        }
        if (!lack && !e->layer.op.lowering)
            allocated(r, NULL);
    }
    if (*missing.message)
        ulna_build_fail(&r->b, ULNA_ERROR_UNSUPPORTED, "the model uses layers that Ulna lacks: %s",
                        missing.message);
}

/* Lowering them */

/* The layer that feeds an input slot, and which of its outputs does. */
static entry *source_of(reader *r, ulna_fb_table slot, size_t *output) {
    const uint8_t *connection = ulna_fb_field(slot, INPUT_CONNECTION, 2 * sizeof(uint32_t));
    if (!connection) {
        ulna_build_fail(&r->b, ULNA_ERROR_INVALID, "an input is not connected");
        return NULL;
    }
    *output = (size_t)ulna_read_unsigned(connection + sizeof(uint32_t), sizeof(uint32_t));
    return recall(r, &r->by_index, (uint32_t)ulna_read_unsigned(connection, sizeof(uint32_t)));
}

/* Arm NN trusts the shapes that a file claims, which may add or drop axes of size 1. */
static ulna_tensor *fit_to_claim(ulna_builder *b, ulna_tensor *x, const ulna_shape *claim) {
    if (b->status != ULNA_OK || ulna_shape_compatible(&x->shape, claim))
        return x;
    if (!ulna_shape_is_known(claim) || ulna_shape_count(claim) != ulna_shape_count(&x->shape))
        return ulna_build_fail(b, ULNA_ERROR_INVALID, "it has %s where the model declares %s",
                               ulna_shape_text(&x->shape).text, ulna_shape_text(claim).text);
    ulna_tensor *y = reshape(b, x, ulna_build_integers(b, claim->dims, claim->rank));
    if (y)
        b->status = ulna_tensor_rename(y, x->name, b->error);
    return y;
}

static void connect_inputs(reader *r, entry *e) {
    ulna_source_op *op = &e->layer.op;
    op->input_count = e->input_slots.count;
    op->inputs = allocated(r, ULNA_NEW(&r->arena, ulna_tensor *, op->input_count));
    ulna_shape *claims = allocated(r, ULNA_NEW(&r->arena, ulna_shape, op->input_count));
    op->claimed_shapes = claims;
    for (size_t i = 0; i < op->input_count && is_ok(r); i++) {
        ulna_fb_table slot = ulna_fb_child_at(e->input_slots, i);
        size_t index = (size_t)ulna_fb_unsigned(slot, INPUT_INDEX, sizeof(uint32_t)), output = 0;
        const entry *source = source_of(r, slot, &output);
        if (!source || index >= op->input_count || op->inputs[index] ||
            output >= source->layer.op.output_count) {
            ulna_build_fail(&r->b, ULNA_ERROR_INVALID, "input slot %zu is wrongly connected", i);
            return;
        }
        ulna_tensor *x = source->layer.op.outputs[output];
        claims[index] = source->layer.claims[output].shape;
        if (ulna_fb_unsigned(slot, INPUT_IS_OVERRIDDEN, 1)) {
            ulna_tensor_desc seen =
                ulna_armnn_read_info(op, ulna_fb_child(slot, INPUT_INFO), false);
            x = ulna_lowering_relabel(op, fit_to_claim(&r->b, x, &seen.shape), seen.type,
                                      &seen.quant);
            claims[index] = seen.shape;
        }
        op->inputs[index] = x;
    }
}

static void declare_outputs(reader *r, entry *e) {
    ulna_source_op *op = &e->layer.op;
    op->output_count = e->output_slots.count;
    op->outputs = allocated(r, ULNA_NEW(&r->arena, ulna_tensor *, op->output_count));
    ulna_tensor_desc *claims =
        allocated(r, ULNA_NEW(&r->arena, ulna_tensor_desc, op->output_count));
    op->output_descs = e->layer.claims = claims;
    for (size_t i = 0; i < op->output_count && is_ok(r); i++) {
        ulna_fb_table slot = ulna_fb_child_at(e->output_slots, i);
        size_t index = (size_t)ulna_fb_unsigned(slot, OUTPUT_INDEX, sizeof(uint32_t));
        if (index >= op->output_count || claims[index].size > 0) {
            ulna_build_fail(&r->b, ULNA_ERROR_INVALID, "output slot %zu is out of place", i);
            return;
        }
        claims[index] = ulna_armnn_read_info(op, ulna_fb_child(slot, OUTPUT_INFO), false);
        if (index > 0)
            claims[index].name =
                allocated(r, ulna_arena_format(&r->arena, "%s:%zu", e->name, index));
    }
}

static void lower_layer(reader *r, entry *e) {
    ulna_source_op *op = &e->layer.op;
    /* Names are optional, but messages, profiles and dumps tell layers apart by them. */
    if (!*e->name && !is_lowered_by(e, lower_input) && !is_lowered_by(e, lower_output)) {
        e->name = allocated(
            r, ulna_arena_format(&r->arena, "%s_%u", e->layer.kind->name, (unsigned)e->index));
        if (!e->name)
            e->name = "";
    }
    r->b.name = e->name;
    connect_inputs(r, e);
    declare_outputs(r, e);
    if (is_ok(r))
        ulna_lower_op(op);
    for (size_t i = 0; i < op->output_count && is_ok(r); i++)
        op->outputs[i] =
            op->outputs[i] ? fit_to_claim(&r->b, op->outputs[i], &e->layer.claims[i].shape)
                           : ulna_build_fail(&r->b, ULNA_ERROR_INVALID, "it has no output %zu", i);
    e->is_lowered = true;
}

/* Gives a layer that must be lowered before this one, or NULL. */
static entry *next_dependency(reader *r, entry *e) {
    for (size_t output; e->ready_count < e->input_slots.count && is_ok(r); e->ready_count++) {
        entry *source = source_of(r, ulna_fb_child_at(e->input_slots, e->ready_count), &output);
        if (source && source->is_waiting && !source->is_lowered)
            ulna_build_fail(&r->b, ULNA_ERROR_INVALID, "it depends on itself");
        else if (source && !source->is_lowered && is_lowered_by(source, lower_input))
            ulna_build_fail(&r->b, ULNA_ERROR_INVALID, "it reads an input that is not listed");
        else if (source && !source->is_lowered)
            return source;
    }
    return NULL;
}

/* `stack` has room for all layers. */
static void lower_with_dependencies(reader *r, entry *last, entry **stack) {
    size_t depth = 0;
    for (stack[depth++] = last; depth > 0 && is_ok(r);) {
        entry *e = stack[depth - 1];
        e->is_waiting = true;
        entry *source = next_dependency(r, e);
        if (source)
            stack[depth++] = source;
        else if (is_ok(r))
            lower_layer(r, stack[--depth]);
        if (r->b.status != ULNA_OK)
            ulna_error_prefix(r->b.error, "layer '%s' (%s)", e->name, e->layer.kind->name);
    }
}

static void lower_ports(reader *r, size_t list, const ulna_name_map *layers, entry **stack) {
    ulna_fb_vector ids = ulna_fb_scalars(r->root, list, sizeof(uint32_t));
    for (size_t i = 0; i < ids.count && is_ok(r); i++) {
        entry *port = recall(r, layers, (uint32_t)ulna_fb_unsigned_at(ids, i));
        if (port && !port->is_lowered)
            lower_with_dependencies(r, port, stack);
    }
}

/* The file */

/* Files carry no identifier, so this goes by the root's three lists, which lie at the start. */
static bool recognize(const uint8_t *bytes, size_t size) {
    ulna_flatbuffer buffer = {bytes, size, false};
    ulna_fb_table root = ulna_fb_root(&buffer);
    bool has_lists = ulna_fb_children(root, GRAPH_LAYERS).count > 0 &&
                     ulna_fb_scalars(root, GRAPH_INPUT_IDS, sizeof(uint32_t)).data &&
                     ulna_fb_scalars(root, GRAPH_OUTPUT_IDS, sizeof(uint32_t)).count > 0;
    return ulna_fb_has_identifier(bytes, size, "ARMN") ||
           (has_lists && root.slot_count <= GRAPH_FEATURES + 1 && !buffer.is_broken);
}

static void check_features(reader *r) {
    ulna_fb_table features = ulna_fb_child(r->root, GRAPH_FEATURES);
    for (size_t slot = 0; slot < features.slot_count; slot++)
        if (feature(r, slot) > (slot < FEATURE_COUNT))
            ulna_build_fail(&r->b, ULNA_ERROR_UNSUPPORTED,
                            "the file's feature %zu has a newer version than Ulna reads", slot);
}

static ulna_status import(const ulna_source *source, ulna_graph *graph, ulna_error *error) {
    reader r = {.b = {.graph = graph, .error = error},
                .buffer = {source->storage->bytes, source->storage->size, false},
                .arena.runtime = graph->module->runtime};
    r.budget = ulna_expansion_budget_for(r.buffer.size);
    r.root = ulna_fb_root(&r.buffer);
    check_features(&r);
    list_layers(&r, source->storage);
    entry **stack = allocated(&r, ULNA_NEW(&r.arena, entry *, r.entry_count));
    lower_ports(&r, GRAPH_INPUT_IDS, &r.inputs, stack);
    lower_ports(&r, GRAPH_OUTPUT_IDS, &r.outputs, stack);
    if (graph->output_count == 0)
        ulna_build_fail(&r.b, ULNA_ERROR_INVALID, "the model has no outputs");
    ulna_arena_release(&r.arena);
    if (r.buffer.is_broken)
        return ulna_fail(error, ULNA_ERROR_INVALID, "the Arm NN file is truncated or damaged");
    return r.b.status;
}

static const char *operator_at(size_t index) {
    for (size_t i = 0; i < ULNA_COUNT_OF(tables); i++)
        for (const ulna_lowering *lowering = tables[i]; lowering->name; lowering++)
            if (index-- == 0)
                return lowering->name;
    return NULL;
}

const ulna_format ulna_format_armnn = {
    .name = "armnn",
    .recognize = recognize,
    .import = import,
    .operator_at = operator_at,
};
