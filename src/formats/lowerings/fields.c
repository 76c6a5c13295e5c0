#include "formats/lowerings/fields.h"

#include <string.h>

static ulna_source_option read_slot(ulna_fb_table table, size_t slot,
                                    const ulna_option_field *field) {
    size_t width = ulna_type_bytes(field->type, 1);
    ulna_fb_vector value = {.count = 1};
    if (field->is_list)
        value = ulna_fb_scalars(table, slot, width);
    else
        value.data = ulna_fb_field(table, slot, width);
    return value.data ? (ulna_source_option){field->type, value.data, value.count}
                      : (ulna_source_option){0};
}

ulna_source_option ulna_search_fields(ulna_fb_table table, const ulna_option_field *fields,
                                      const char *name) {
    for (size_t slot = 0; fields && fields[slot].name; slot++)
        if (strcmp(fields[slot].name, name) == 0)
            return read_slot(table, slot, &fields[slot]);
    return (ulna_source_option){0};
}

void ulna_refuse_unread_fields(const ulna_source_op *op, ulna_fb_table table,
                               const ulna_option_field *fields) {
    size_t slot = 0;
    for (; fields && fields[slot].name; slot++) {
        const ulna_option_field *field = &fields[slot];
        if (ulna_option_is_set(read_slot(table, slot, field), field->is_list))
            ulna_refuse_if_unread(op, field->name, strlen(field->name));
    }
    /* Writers leave out a field that has its default, so one that is present is set. */
    for (; slot < table.slot_count && op->b->status == ULNA_OK; slot++)
        if (ulna_fb_field(table, slot, 1))
            ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                            "the option in field %zu is newer than Ulna, and is not supported",
                            slot);
}
