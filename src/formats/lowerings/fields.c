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
    for (size_t slot = 0; fields[slot].name; slot++)
        if (strcmp(fields[slot].name, name) == 0)
            return read_slot(table, slot, &fields[slot]);
    return (ulna_source_option){0};
}
