/* Importing a .tflite file as a whole: its operator codes and signatures, and the list of operators
 * that Ulna lacks. */
#include <inttypes.h>
#include <string.h>

#include "formats/format.h"
#include "formats/tflite/reader.h"

enum {
    SCHEMA_VERSION = 3,
    BUILTIN_CUSTOM = 32
};

void *ulna_tflite_allocate(ulna_tflite_file *file, size_t count, size_t size) {
    if (ulna_expansion_spend(&file->budget, (uint64_t)count * size, file->error) != ULNA_OK)
        return NULL;
    void *memory = ulna_arena_allocate(&file->arena, count, size);
    if (!memory)
        (void)ulna_out_of_memory(file->error);
    return memory;
}

ulna_status ulna_tflite_text(ulna_tflite_file *file, ulna_fb_vector text, const char **copy) {
    ULNA_TRY(ulna_expansion_spend(&file->budget, text.count + 1, file->error));
    *copy = ulna_arena_text(&file->arena, text.data ? (const char *)text.data : "", text.count);
    return *copy ? ULNA_OK : ulna_out_of_memory(file->error);
}

ulna_fb_vector ulna_tflite_bytes(ulna_fb_table table, size_t vector_slot, size_t offset_slot) {
    ulna_flatbuffer *buffer = table.buffer;
    uint64_t offset = ulna_fb_unsigned(table, offset_slot, 8);
    uint64_t size = ulna_fb_unsigned(table, offset_slot + 1, 8);
    /* Writers leave an offset of 1 in place of a real one. */
    if (offset > 1 && offset <= buffer->size && size <= buffer->size - offset)
        return (ulna_fb_vector){buffer, buffer->bytes + offset, size, 1};
    buffer->is_broken |= offset > 1;
    return ulna_fb_scalars(table, vector_slot, 1);
}

/* Operator codes */

/* Lists the lowerings that need the file's subgraphs, and then the shared ones. */
static const ulna_lowering *table_at(size_t index) {
    static const ulna_lowering *const own[] = {ulna_tflite_control_lowerings,
                                               ulna_tflite_variable_lowerings};
    return index < ULNA_COUNT_OF(own) ? own[index]
                                      : ulna_lowering_table_at(index - ULNA_COUNT_OF(own));
}

static void lower_registered(ulna_source_op *op) {
    ulna_lowering_build_registered(op, op->lowering->name);
}

static ulna_status read_custom_code(ulna_tflite_file *file, ulna_fb_table table,
                                    ulna_tflite_opcode *opcode) {
    ULNA_TRY(ulna_tflite_text(file, ulna_fb_scalars(table, CODE_CUSTOM, 1), &opcode->name));
    ulna_lowering *registered = ulna_tflite_allocate(file, 1, sizeof *registered);
    if (!registered)
        return file->error->status;
    *registered = (ulna_lowering){opcode->name, .is_custom = true, .lower = lower_registered};
    opcode->lowering = ulna_runtime_find_op(file->main->module->runtime, opcode->name) ||
                               ulna_tflite_find_flex(opcode->name, registered)
                           ? registered
                           : ulna_find_lowering(opcode->name, true);
    return ULNA_OK;
}

static ulna_status read_opcode(ulna_tflite_file *file, ulna_fb_table table,
                               ulna_tflite_opcode *opcode) {
    /* Codes outgrew the first field, which is an int8, but old files have only that. */
    int64_t code = ulna_max(ulna_fb_signed(table, CODE_OLD_BUILTIN, 1),
                            ulna_fb_signed(table, CODE_BUILTIN, 4));
    if (code == BUILTIN_CUSTOM)
        return read_custom_code(file, table, opcode);
    opcode->name = ulna_tflite_builtin_name(code);
    if (!opcode->name)
        opcode->name = ulna_arena_format(&file->arena, "builtin %" PRId64, code);
    if (!opcode->name)
        return ulna_out_of_memory(file->error);
    for (size_t i = 0; table_at(i) && !opcode->lowering; i++)
        opcode->lowering = ulna_search_lowerings(table_at(i), opcode->name, false);
    return ULNA_OK;
}

static ulna_status read_opcodes(ulna_tflite_file *file, ulna_fb_vector codes) {
    file->opcodes = ulna_tflite_allocate(file, codes.count, sizeof *file->opcodes);
    if (!file->opcodes)
        return file->error->status;
    for (size_t i = 0; i < codes.count; i++)
        ULNA_TRY(read_opcode(file, ulna_fb_child_at(codes, i), &file->opcodes[i]));
    file->opcode_count = codes.count;
    return ULNA_OK;
}

/* If operators are missing, that is what the user needs to hear, whatever failed first. */
static ulna_status report_missing(ulna_tflite_file *file, ulna_status status) {
    size_t missing = 0;
    size_t visits = 0;
    bool needs_flex = false;
    for (size_t i = 0; i < file->subgraphs.count && visits < file->buffer.size; i++) {
        ulna_fb_vector operators =
            ulna_fb_children(ulna_fb_child_at(file->subgraphs, i), SUBGRAPH_OPERATORS);
        for (size_t j = 0; j < operators.count; j++, visits++) {
            ulna_tflite_opcode *opcode =
                ulna_tflite_opcode_of(file, ulna_fb_child_at(operators, j));
            if (!opcode || opcode->lowering || opcode->is_listed)
                continue;
            if (missing == 0)
                status = ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED,
                                   "the model uses operators that Ulna lacks: ");
            ulna_error_append(file->error, "%s%s", missing++ ? ", " : "", opcode->name);
            opcode->is_listed = true;
            needs_flex |= strncmp(opcode->name, "Flex", 4) == 0;
        }
    }
    if (needs_flex)
        ulna_error_append(file->error, "; those named Flex are TensorFlow's own, so convert the "
                                       "model without SELECT_TF_OPS");
    return status;
}

/* Signatures */

/* Gives each of a subgraph's `ports` the name that a signature has for its tensor. */
static ulna_status name_ports(const ulna_tflite_scope *scope, ulna_fb_vector ports,
                              ulna_fb_vector aliases, const char ***names) {
    ulna_tflite_file *file = scope->file;
    /* A tensor may be several ports: chain their positions, counted from 1. */
    size_t *first = ulna_tflite_allocate(file, scope->tensors.count, sizeof *first);
    size_t *next = ulna_tflite_allocate(file, ports.count, sizeof *next);
    *names = (const char **)ulna_tflite_allocate(file, ports.count, sizeof **names);
    if (!first || !next || !*names)
        return file->error->status;
    for (size_t position = ports.count; position-- > 0;) {
        size_t index;
        ULNA_TRY(ulna_tflite_index(scope, ports, position, &index));
        next[position] = first[index];
        first[index] = position + 1;
    }
    ULNA_TRY(ulna_expansion_spend(&file->budget, aliases.count, file->error));
    for (size_t i = 0; i < aliases.count; i++) {
        ulna_fb_table alias = ulna_fb_child_at(aliases, i);
        uint64_t index = ulna_fb_unsigned(alias, ALIAS_TENSOR, 4);
        if (index >= scope->tensors.count || !first[index])
            continue;
        size_t position = first[index] - 1;
        first[index] = next[position];
        ULNA_TRY(
            ulna_tflite_text(file, ulna_fb_scalars(alias, ALIAS_NAME, 1), &(*names)[position]));
    }
    return ULNA_OK;
}

static ulna_status read_signature(ulna_tflite_file *file, ulna_fb_table signature) {
    int64_t index = (int64_t)ulna_fb_unsigned(signature, SIGNATURE_SUBGRAPH, 4);
    ulna_graph *graph;
    ulna_tflite_scope scope;
    const char *key;
    const char **inputs;
    const char **outputs;
    ULNA_TRY(ulna_tflite_entry_point(file, index, &graph));
    ULNA_TRY(ulna_tflite_open_scope(file, index, graph, &scope));
    ULNA_TRY(
        name_ports(&scope, scope.inputs, ulna_fb_children(signature, SIGNATURE_INPUTS), &inputs));
    ULNA_TRY(name_ports(&scope, scope.outputs, ulna_fb_children(signature, SIGNATURE_OUTPUTS),
                        &outputs));
    ULNA_TRY(ulna_tflite_text(file, ulna_fb_scalars(signature, SIGNATURE_KEY, 1), &key));
    return ulna_graph_add_signature(graph, key, inputs, outputs, file->error);
}

/* The model */

static ulna_status read_model(ulna_tflite_file *file) {
    ulna_fb_table model = ulna_fb_root(&file->buffer);
    uint64_t version = ulna_fb_unsigned(model, MODEL_VERSION, 4);
    if (version != SCHEMA_VERSION)
        return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED,
                         "the file has schema version %" PRIu64 ", and Ulna reads version %d",
                         version, SCHEMA_VERSION);
    file->subgraphs = ulna_fb_children(model, MODEL_SUBGRAPHS);
    file->buffers = ulna_fb_children(model, MODEL_BUFFERS);
    /* Buffers lie last, so this finds a truncated file before any work is done. */
    for (size_t i = 0; i < file->buffers.count; i++)
        ulna_tflite_bytes(ulna_fb_child_at(file->buffers, i), BUFFER_DATA, BUFFER_OFFSET);
    ULNA_TRY(read_opcodes(file, ulna_fb_children(model, MODEL_OPERATOR_CODES)));
    if (file->buffer.is_broken)
        return ULNA_ERROR_INVALID;

    file->entry_points =
        (ulna_graph **)ulna_tflite_allocate(file, file->subgraphs.count, sizeof(ulna_graph *));
    if (!file->entry_points)
        return file->error->status;
    ulna_graph *graph;
    ULNA_TRY(ulna_tflite_survey_resources(file));
    ULNA_TRY(ulna_tflite_entry_point(file, 0, &graph));
    ulna_fb_vector signatures = ulna_fb_children(model, MODEL_SIGNATURES);
    for (size_t i = 0; i < signatures.count; i++)
        ULNA_TRY(read_signature(file, ulna_fb_child_at(signatures, i)));
    return ULNA_OK;
}

static ulna_status import(const ulna_source *source, ulna_graph *graph, ulna_error *error) {
    ulna_error unheard;
    ulna_tflite_file file = {
        .buffer = {.bytes = source->storage->bytes, .size = source->storage->size},
        .storage = source->storage,
        .arena.runtime = graph->module->runtime,
        .main = graph,
        .error = error ? error : &unheard,
        .budget = ulna_expansion_budget_for(source->storage->size),
    };
    ulna_status status = read_model(&file);
    if (status != ULNA_OK)
        status = report_missing(&file, status);
    if (file.buffer.is_broken)
        status = ulna_fail(error, ULNA_ERROR_INVALID,
                           "the TFLite file is truncated or corrupt: it refers to data outside its "
                           "%zu bytes",
                           file.buffer.size);
    ulna_arena_release(&file.arena);
    return status;
}

static bool recognize(const uint8_t *bytes, size_t size) {
    return ulna_fb_has_identifier(bytes, size, "TFL3");
}

static const char *operator_at(size_t index) {
    for (size_t i = 0; table_at(i); i++)
        for (const ulna_lowering *lowering = table_at(i); lowering->name; lowering++)
            if (index-- == 0)
                return lowering->listed_name;
    return NULL;
}

const ulna_format ulna_format_tflite = {
    .name = "tflite",
    .recognize = recognize,
    .import = import,
    .read_metadata = ulna_tflite_read_metadata,
    .operator_at = operator_at,
};
