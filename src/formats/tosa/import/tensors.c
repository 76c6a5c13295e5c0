/* The tensors, shapes and variables that a block declares. */
#include <string.h>

#include "formats/tosa/import/reader.h"

enum {
    INT48_SIZE = 6,
};

static ulna_status refuse(const ulna_tosa_reader *r, const ulna_tosa_entry *entry,
                          ulna_status status) {
    ulna_error_prefix(r->error, "tensor '%s'", entry->name);
    return status;
}

static ulna_status read_dimensions(ulna_fb_table table, ulna_shape *shape, ulna_error *error) {
    ulna_fb_vector dims = ulna_fb_scalars(table, TOSA_TENSOR_SHAPE, 4);
    if (ulna_fb_unsigned(table, TOSA_TENSOR_IS_UNRANKED, 1))
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "it has no rank; fix the shapes first, with TOSA's infer_shapes");
    if (dims.count > TOSA_MAX_RANK)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "its rank, %zu, is above %d", dims.count,
                         TOSA_MAX_RANK);
    shape->rank = (int32_t)dims.count;
    for (size_t axis = 0; axis < dims.count; axis++) {
        int64_t dim = shape->dims[axis] = ulna_fb_signed_at(dims, axis);
        if (dim == -1)
            return ulna_fail(
                error, ULNA_ERROR_UNSUPPORTED,
                "its shape is dynamic; make the shapes static first, with TOSA's infer_shapes");
        if (dim < 1)
            return ulna_fail(error, ULNA_ERROR_INVALID, "it has a dimension of %" PRId64, dim);
    }
    return ulna_shape_check(shape, error);
}

/* Large files keep their constants after the FlatBuffer. */
static ulna_status find_data(const ulna_tosa_reader *r, ulna_fb_table table,
                             ulna_tosa_entry *entry) {
    ulna_fb_vector data = ulna_fb_scalars(table, TOSA_TENSOR_DATA, 1);
    uint64_t offset = ulna_fb_unsigned(table, TOSA_TENSOR_OFFSET, 8);
    uint64_t size = ulna_fb_unsigned(table, TOSA_TENSOR_SIZE, 8);
    if (data.count > 0 || offset <= 1) {
        entry->data = data.count > 0 ? data.data : NULL;
        entry->size = data.count;
        return ULNA_OK;
    }
    if (offset > r->file->size || size > r->file->size - offset)
        return ulna_fail(r->error, ULNA_ERROR_INVALID, "its data lies past the end of the file");
    entry->data = r->file->bytes + offset;
    entry->size = (size_t)size;
    return ULNA_OK;
}

static ulna_status describe(const ulna_tosa_reader *r, const ulna_tosa_entry *entry,
                            ulna_tensor_desc *desc) {
    *desc = (ulna_tensor_desc){sizeof *desc, entry->name, ulna_type_from_tosa(entry->type),
                               entry->shape, .data = entry->data};
    size_t size;
    ULNA_TRY(
        ulna_checked_size(r->main->module->runtime, desc->type, &desc->shape, &size, r->error));
    if (entry->type == TOSA_INT48)
        size = size / sizeof(int64_t) * INT48_SIZE;
    if (entry->data && entry->size < size) /* writers may pad it */
        return ulna_fail(r->error, ULNA_ERROR_INVALID, "%s%s takes %zu bytes, but it has %zu",
                         ulna_tosa_type_name(entry->type), ulna_shape_text(&entry->shape).text,
                         size, entry->size);
    return ULNA_OK;
}

/* Blocks share a variable by declaring it again. */
static ulna_status join_variable(ulna_tosa_reader *r, ulna_fb_table table, ulna_tosa_entry *entry) {
    const char *name;
    ULNA_TRY(ulna_tosa_read_name(r, ulna_fb_scalars(table, TOSA_TENSOR_VARIABLE_NAME, 1), &name));
    name = *name ? name : entry->name;
    const ulna_tosa_entry *first = ulna_name_map_get(&r->variables, name, strlen(name));
    if (first) {
        entry->variable = first->variable;
        if (first->type != entry->type || !ulna_shape_equal(&first->shape, &entry->shape))
            return ulna_fail(r->error, ULNA_ERROR_INVALID,
                             "variable '%s' has another type or shape elsewhere", name);
        return ULNA_OK;
    }
    if (entry->type == TOSA_INT48)
        return ulna_fail(r->error, ULNA_ERROR_INVALID, "a variable cannot be INT48");
    ulna_tensor_desc desc;
    ULNA_TRY(describe(r, entry, &desc));
    ULNA_TRY(ulna_graph_add_variable(r->main, &desc, &entry->variable, r->error));
    return ulna_name_map_set(&r->variables, &r->arena, name, strlen(name), entry)
               ? ULNA_OK
               : ulna_out_of_memory(r->error);
}

static ulna_status read_tensor(ulna_tosa_reader *r, ulna_fb_table table, ulna_tosa_entry *entry) {
    uint64_t type = ulna_fb_unsigned(table, TOSA_TENSOR_TYPE, 4);
    if (ulna_type_from_tosa(type) == ULNA_TYPE_UNKNOWN)
        return ulna_fail(r->error, ULNA_ERROR_UNSUPPORTED, "Ulna lacks its type, %s",
                         ulna_tosa_type_name(type));
    if (ulna_fb_unsigned(table, TOSA_TENSOR_SCALE_TYPE, 4))
        return ulna_fail(r->error, ULNA_ERROR_UNSUPPORTED, "Ulna lacks TOSA's block-scaled types");
    entry->type = (ulna_tosa_type)type;
    ULNA_TRY(read_dimensions(table, &entry->shape, r->error));
    ULNA_TRY(find_data(r, table, entry));
    entry->is_variable = ulna_fb_unsigned(table, TOSA_TENSOR_IS_VARIABLE, 1);
    return entry->is_variable ? join_variable(r, table, entry) : ULNA_OK;
}

ulna_status ulna_tosa_read_tensor(ulna_tosa_reader *r, ulna_fb_table table,
                                  ulna_tosa_entry *entry) {
    ULNA_TRY(ulna_tosa_read_name(r, ulna_fb_scalars(table, TOSA_NAME, 1), &entry->name));
    ulna_status status = read_tensor(r, table, entry);
    return status == ULNA_OK ? ULNA_OK : refuse(r, entry, status);
}

ulna_status ulna_tosa_read_shape(ulna_tosa_reader *r, ulna_fb_table table, ulna_tosa_entry *entry) {
    ulna_fb_vector data = ulna_fb_scalars(table, TOSA_SHAPE_DATA, 1);
    *entry = (ulna_tosa_entry){
        .type = TOSA_SHAPE,
        .shape = {1, {(int64_t)ulna_fb_unsigned(table, TOSA_SHAPE_LENGTH, 4)}},
        .data = data.count > 0 ? data.data : NULL,
        .size = data.count,
    };
    return ulna_tosa_read_name(r, ulna_fb_scalars(table, TOSA_NAME, 1), &entry->name);
}

static ulna_status add_constant(const ulna_tosa_reader *r, ulna_graph *graph,
                                ulna_tosa_entry *entry) {
    ulna_tensor_desc desc;
    ULNA_TRY(describe(r, entry, &desc));
    int64_t count = ulna_shape_count(&entry->shape);
    if (!entry->data && count > 0)
        return ulna_fail(r->error, ULNA_ERROR_INVALID, "it is a constant with no data");
    if (entry->type != TOSA_INT48 && count > 0)
        return ulna_graph_add_stored_constant(graph, &desc, r->file, &entry->tensor, r->error);

    ulna_builder b = {.graph = graph, .error = r->error, .name = entry->name};
    ulna_value widened;
    entry->tensor = ulna_tosa_blank(&b, desc.type, desc.shape, &widened);
    for (int64_t i = 0; entry->tensor && i < count; i++)
        ulna_value_set_integer(&widened, i,
                               ulna_read_signed(entry->data + i * INT48_SIZE, INT48_SIZE));
    return b.status;
}

ulna_status ulna_tosa_add_constant(ulna_tosa_reader *r, ulna_graph *graph, ulna_tosa_entry *entry) {
    ulna_status status = add_constant(r, graph, entry);
    return status == ULNA_OK ? ULNA_OK : refuse(r, entry, status);
}
