#include "formats/tosa/export/program.h"

#include <stdarg.h>
#include <stdio.h>

tosa_value ulna_tosa_refuse(tosa_program *p, const char *format, ...) {
    if (p->status == ULNA_OK) {
        char message[sizeof p->error->message];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        p->status = ulna_fail(p->error, ULNA_ERROR_UNSUPPORTED, "%s", message);
    }
    return (tosa_value){.type = TOSA_FP32};
}

void *ulna_tosa_allocate(tosa_program *p, int64_t count, size_t size) {
    if (count < 0 || (uint64_t)count > INT32_MAX / size)
        ulna_tosa_refuse(p, "a constant would take more than 2 GiB");
    if (p->status != ULNA_OK)
        return NULL;
    void *memory = ulna_arena_allocate(&p->arena, (size_t)count, size);
    if (!memory)
        p->status = ulna_out_of_memory(p->error);
    return memory;
}

static void append(tosa_program *p, tosa_list *list, tosa_entry *entry) {
    if (p->status == ULNA_OK && !ULNA_APPEND(&p->arena, list->at, list->count, entry))
        p->status = ulna_out_of_memory(p->error);
}

static tosa_entry *add_entry(tosa_program *p, ulna_tosa_op op, tosa_value value) {
    int64_t count = ulna_shape_count(&value.shape);
    if (value.type != TOSA_SHAPE && (count < 1 || count > INT32_MAX))
        ulna_tosa_refuse(p, "a TOSA tensor cannot have the shape %s",
                         ulna_shape_text(&value.shape).text);
    if (value.shape.rank > TOSA_MAX_RANK)
        ulna_tosa_refuse(p, "a TOSA tensor has at most %d axes", TOSA_MAX_RANK);
    tosa_entry *entry = ulna_tosa_allocate(p, 1, sizeof *entry);
    if (entry)
        *entry = (tosa_entry){value, p->name, .op = op};
    append(p, &p->entries, entry);
    return entry;
}

static void check_types(tosa_program *p, ulna_tosa_op op, ulna_tosa_type type,
                        const tosa_value *inputs, size_t input_count) {
    ulna_tosa_type *types = ulna_tosa_allocate(p, (int64_t)input_count + 1, sizeof *types);
    if (!types)
        return;
    for (size_t i = 0; i < input_count; i++)
        types[i] = inputs[i].type;
    types[input_count] = type;
    if (ulna_tosa_check_types(op, types, input_count, 1, p->error) != ULNA_OK)
        p->status = ULNA_ERROR_UNSUPPORTED;
}

tosa_value ulna_tosa_emit(tosa_program *p, ulna_tosa_op op, const tosa_attrs *attrs,
                          ulna_tosa_type type, ulna_shape shape, const tosa_value *inputs,
                          size_t input_count) {
    check_types(p, op, type, inputs, input_count);
    tosa_entry **sources = ulna_tosa_allocate(p, (int64_t)input_count, sizeof(tosa_entry *));
    for (size_t i = 0; sources && i < input_count; i++) {
        ulna_tosa_op constant = inputs[i].type == TOSA_SHAPE ? TOSA_CONST_SHAPE : TOSA_CONST;
        sources[i] = inputs[i].entry ? inputs[i].entry : add_entry(p, constant, inputs[i]);
    }
    tosa_value y = {type, shape, NULL, NULL};
    y.entry = add_entry(p, op, y);
    if (!y.entry)
        return y;
    y.entry->inputs = sources;
    y.entry->input_count = input_count;
    for (size_t slot = 0; attrs && slot < TOSA_MAX_ATTRS; slot++) {
        struct tosa_attr *attr = &y.entry->attrs.at[slot];
        *attr = attrs->at[slot];
        if (attr->list)
            attr->list = ulna_arena_copy(&p->arena, attr->list, attr->count, attr->width);
        if (attr->width && !attr->list)
            p->status = ulna_out_of_memory(p->error);
    }
    return y;
}

static void add_port(tosa_program *p, tosa_list *ports, tosa_entry *entry, const char *name) {
    if (entry) {
        entry->name = name;
        entry->is_port = true;
    }
    append(p, ports, entry);
}

tosa_value ulna_tosa_add_input(tosa_program *p, const char *name, ulna_tosa_type type,
                               ulna_shape shape) {
    tosa_value x = {type, shape, NULL, NULL};
    x.entry = add_entry(p, TOSA_NO_OP, x);
    add_port(p, &p->inputs, x.entry, name);
    return x;
}

void ulna_tosa_add_output(tosa_program *p, const char *name, tosa_value value) {
    if (!value.entry || value.entry->is_port)
        value = TOSA_EMIT(p, TOSA_IDENTITY, NULL, value.type, value.shape, value);
    add_port(p, &p->outputs, value.entry, name);
}

tosa_value ulna_tosa_constant(tosa_program *p, ulna_tosa_type type, ulna_shape shape,
                              ulna_value *view) {
    *view = (ulna_value){.type = ulna_type_from_tosa(type)};
    view->data = ulna_tosa_allocate(p, ulna_shape_count(&shape), ulna_type_bytes(view->type, 1));
    view->shape = view->data ? shape : (ulna_shape){.rank = 1};
    return (tosa_value){type, shape, view->data, NULL};
}

tosa_value ulna_tosa_number(tosa_program *p, ulna_tosa_type type, double number) {
    ulna_value view;
    tosa_value y = ulna_tosa_constant(p, type, (ulna_shape){1, {1}}, &view);
    if (view.data)
        ulna_value_set(&view, 0, number);
    return y;
}

tosa_value ulna_tosa_shape(tosa_program *p, const int64_t *entries, int count) {
    ulna_value view;
    tosa_value y = ulna_tosa_constant(p, TOSA_SHAPE, (ulna_shape){1, {count}}, &view);
    for (int i = 0; view.data && i < count; i++)
        ulna_value_set_integer(&view, i, entries[i]);
    return y;
}
