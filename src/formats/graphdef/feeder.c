/* Presenting a node to a lowering as a TFLite operator. */
#include <string.h>

#include "formats/graphdef/operators.h"
#include "graph/folding.h"

/* A file may leave out attributes that have their default value. These differ from TFLite's. */
static const struct {
    const char *op;
    const char *name;
    float value;
} defaults[] = {
    {"FakeQuantWithMinMaxArgs", "max", 6},
    {"FakeQuantWithMinMaxArgs", "min", -6},
    {"FakeQuantWithMinMaxArgs", "num_bits", 8},
    {"FakeQuantWithMinMaxVars", "num_bits", 8},
    {"LeakyRelu", "alpha", 0.2F},
    {"OneHot", "axis", -1},
    {"Softmax", "beta", 1},
};

static ulna_source_option copy_number(const ulna_source_op *op, ulna_type type, uint64_t bits) {
    ulna_source_option option = ulna_integer_option(op, (int64_t)bits);
    if (option.data)
        option.type = type;
    return option;
}

static ulna_source_option copy_integers(const ulna_source_op *op, ulna_pb_bytes list) {
    ulna_pb_numbers numbers = ulna_pb_open_numbers(list, ULNA_GRAPHDEF_INT, ULNA_PB_VARINT);
    uint64_t *values = ULNA_LOWERING_NEW(op, uint64_t, ulna_pb_count_numbers(numbers));
    size_t count = 0;
    for (uint64_t value; values && ulna_pb_next_number(&numbers, &value);)
        values[count++] = value;
    if (numbers.message.is_broken)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "a list among its attributes is damaged");
    return (ulna_source_option){ULNA_INT64, values, count};
}

static ulna_source_option from_operand(const ulna_source_op *op, size_t index, const char *name) {
    ulna_tensor *operand = ulna_lowering_input(op, index);
    if (ulna_build_fold(op->b, operand))
        return (ulna_source_option){operand->type, operand->data,
                                    (size_t)ulna_shape_count(&operand->shape)};
    ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "input %zu (%s) must be a constant", index,
                    name);
    return (ulna_source_option){0};
}

static ulna_source_option find_option(const ulna_source_op *op, const char *name) {
    const ulna_graphdef_op *fed = (const ulna_graphdef_op *)op;
    for (size_t i = 0; i < ULNA_COUNT_OF(fed->row->operand_options); i++)
        if (fed->row->operand_options[i] && strcmp(fed->row->operand_options[i], name) == 0)
            return from_operand(op, 1 + i, name);

    ulna_pb_field value = ulna_graphdef_attribute(fed->node, name);
    if (value.number == ULNA_GRAPHDEF_LIST)
        return copy_integers(op, value.bytes);
    if (value.number == ULNA_GRAPHDEF_TEXT)
        return (ulna_source_option){ULNA_UINT8, value.bytes.data, value.bytes.size};
    if (value.number > ULNA_GRAPHDEF_BOOL)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the attribute '%s' has the wrong type", name);
    if (value.number != 0)
        return copy_number(op, value.number == ULNA_GRAPHDEF_FLOAT ? ULNA_FLOAT32 : ULNA_INT64,
                           value.value);
    for (size_t i = 0; i < ULNA_COUNT_OF(defaults); i++)
        if (strcmp(defaults[i].op, fed->node->op) == 0 && strcmp(defaults[i].name, name) == 0)
            return (ulna_source_option){ULNA_FLOAT32, &defaults[i].value, 1};
    return (ulna_source_option){0};
}

/* A file need not leave out defaults, and Ulna knows only those that it reads. So any attribute
 * that is present counts as set. */
static void refuse_unread_attributes(const ulna_source_op *op) {
    const ulna_graphdef_op *fed = (const ulna_graphdef_op *)op;
    if (fed->row->dismissed)
        ulna_dismiss_options(op, fed->row->dismissed);
    ULNA_DISMISS_OPTIONS(op, fed->row->count_attribute);
    ulna_pb_cursor cursor = ulna_pb_open(fed->node->message);
    ulna_pb_bytes name;
    for (ulna_pb_field value; ulna_graphdef_next_attribute(&cursor, &name, &value);) {
        /* A leading underscore marks a tool's note. Types are the inputs', or have been read. */
        bool is_note = name.size > 0 && name.data[0] == '_';
        if (!is_note && value.number != ULNA_GRAPHDEF_TYPE &&
            !ulna_option_was_read(op, (const char *)name.data, name.size)) {
            ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "attribute '%.*s' is not supported",
                            (int)ulna_min((int64_t)name.size, INT16_MAX), name.data);
            return;
        }
    }
}

ulna_pb_field ulna_graphdef_read_attribute(const ulna_source_op *op, const char *name) {
    ULNA_DISMISS_OPTIONS(op, name);
    return ulna_graphdef_attribute(((const ulna_graphdef_op *)op)->node, name);
}

ulna_type ulna_graphdef_result_type(ulna_builder *b, const ulna_graphdef_node *node) {
    const ulna_graphdef_row *row = ulna_graphdef_find_row(node->op);
    const char *name = row && row->type_attribute ? row->type_attribute : "T";
    if (!row && ulna_graphdef_attribute(node, "dtype").number)
        name = "dtype";
    ulna_pb_field type = ulna_graphdef_attribute(node, name);
    if (type.number == ULNA_GRAPHDEF_TYPE)
        return ulna_graphdef_type(b, type.value);
    return row ? row->default_type : ULNA_TYPE_UNKNOWN;
}

/* An attribute states the count, so a tiny node could ask for any amount of memory. */
enum {
    MOST_OUTPUTS = 1 << 17
};

/* The attribute is the count itself, or else a list of the outputs' types. */
static int64_t count_in(const ulna_source_op *op, const char *attribute) {
    const ulna_pb_field value =
        ulna_graphdef_attribute(((const ulna_graphdef_op *)op)->node, attribute);
    if (value.number != ULNA_GRAPHDEF_LIST)
        return (int64_t)value.value;
    return (int64_t)ulna_pb_count_numbers(
        ulna_pb_open_numbers(value.bytes, ULNA_GRAPHDEF_TYPE, ULNA_PB_VARINT));
}

static void declare_outputs(ulna_graphdef_op *fed, size_t least) {
    ulna_source_op *op = &fed->op;
    const char *count_attribute = fed->row->count_attribute;
    int64_t count = count_attribute ? count_in(op, count_attribute)
                    : least         ? (int64_t)least
                                    : (int64_t)op->input_count;
    if (count < 1 || count > MOST_OUTPUTS) {
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "it cannot have %lld outputs", (long long)count);
        return;
    }
    ulna_type type = ulna_graphdef_result_type(op->b, fed->node);
    if (type == ULNA_TYPE_UNKNOWN && op->input_count > 0)
        type = op->inputs[0]->type;
    ulna_tensor_desc *descs = ULNA_NEW(op->arena, ulna_tensor_desc, (size_t)count);
    op->outputs = ULNA_NEW(op->arena, ulna_tensor *, (size_t)count);
    op->output_descs = descs;
    for (; descs && op->outputs && op->output_count < (size_t)count; op->output_count++) {
        size_t i = op->output_count;
        const char *name = fed->node->name;
        if (i > 0 && !(name = ulna_arena_format(op->arena, "%s:%zu", name, i)))
            break;
        descs[i] = (ulna_tensor_desc){sizeof *descs, name, type, .shape.rank = ULNA_UNKNOWN};
    }
    if (op->output_count < (size_t)count)
        ulna_build_fail(op->b, ULNA_ERROR_MEMORY, "out of memory");
}

static void lower_as_shared(ulna_source_op *op) {
    ulna_lower_as(op, ((const ulna_graphdef_op *)op)->row->shared);
}

static size_t count_outputs_of(const char *shared) {
    const ulna_lowering *found = ulna_find_lowering(shared, false);
    found = found ? found : ulna_find_lowering(shared, true);
    return found ? found->outputs : 1;
}

ulna_status ulna_graphdef_lower(ulna_graphdef_op *op) {
    static const ulna_feeder feeder = {find_option,
                                       .refuse_unread_options = refuse_unread_attributes};
    static const ulna_lowering shared = {"", .lower = lower_as_shared};
    const ulna_graphdef_row *row = op->row;
    op->op.lowering = row->shared ? &shared : &row->lowering;
    op->op.feeder = &feeder;
    declare_outputs(op, row->shared ? count_outputs_of(row->shared) : row->lowering.outputs);
    return op->op.b->status == ULNA_OK ? ulna_lower_op(&op->op) : op->op.b->status;
}
