#include "tflite/settings_table.h"

#include <string.h>

#include "formats/wire/flatbuffer.h"

enum {
    TFLITE_ARMNN_SETTINGS = 15,
};

enum {
    ARMNN_BACKENDS,
    ARMNN_FASTMATH,
    ARMNN_ADDITIONAL_PARAMETERS,
};

/* The host gives a table of its own making and no bounds, so the bounded cursor does not apply. */
static const uint8_t *field(const uint8_t *table, size_t slot) {
    if (!table)
        return NULL;
    const uint8_t *offsets = table - ulna_read_signed(table, 4);
    size_t place = 4 + 2 * slot;
    size_t offset =
        place < ulna_read_unsigned(offsets, 2) ? ulna_read_unsigned(offsets + place, 2) : 0;
    return offset ? table + offset : NULL;
}

static const uint8_t *child(const uint8_t *table, size_t slot) {
    const uint8_t *link = field(table, slot);
    return link ? link + ulna_read_unsigned(link, 4) : NULL;
}

static const char *text(const uint8_t *table, size_t slot) {
    const uint8_t *string = child(table, slot);
    return string ? (const char *)string + 4 : "";
}

#define SPACES " \t\r\n"

/* Takes a word in quotes, or one that runs up to any of `ends`. NULL if memory runs out. */
static const char *take_word(ulna_arena *arena, const char **rest, const char *ends) {
    const char *start = *rest + strspn(*rest, SPACES);
    bool is_quoted = *start == '"';
    start += is_quoted;
    size_t length = strcspn(start, is_quoted ? "\"" : ends);
    *rest = start + length + (is_quoted && start[length]);
    *rest += strspn(*rest, SPACES);
    while (!is_quoted && length > 0 && strchr(SPACES, start[length - 1]))
        length--;
    return ulna_arena_text(arena, start, length);
}

typedef struct option_list {
    ulna_arena arena;
    ulna_option *items;
    size_t count;
} option_list;

static ulna_status append(option_list *list, const char *key, const char *value,
                          ulna_error *error) {
    ulna_option option = {key, value};
    return key && value && ULNA_APPEND(&list->arena, list->items, list->count, option)
               ? ULNA_OK
               : ulna_out_of_memory(error);
}

/* Either key=value,key=value or a flat JSON object with no escapes. */
static ulna_status read_parameters(option_list *list, const char *rest, ulna_error *error) {
    if (strchr(rest, '\\'))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "additional_parameters cannot hold escapes");
    while (*(rest += strspn(rest, SPACES "{,}"))) {
        const char *key = take_word(&list->arena, &rest, "=:,}");
        if (key && *rest != '=' && *rest != ':')
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "'%s' in additional_parameters has no value", key);
        rest += key != NULL;
        ULNA_TRY(append(list, key, take_word(&list->arena, &rest, ",}"), error));
    }
    return ULNA_OK;
}

static ulna_status read_table(option_list *list, const uint8_t *armnn, ulna_error *error) {
    const uint8_t *fast_math = field(armnn, ARMNN_FASTMATH);
    if (*text(armnn, ARMNN_BACKENDS))
        ULNA_TRY(append(list, "backends", text(armnn, ARMNN_BACKENDS), error));
    if (fast_math && *fast_math)
        ULNA_TRY(append(list, "enable-fast-math", "true", error));
    return read_parameters(list, text(armnn, ARMNN_ADDITIONAL_PARAMETERS), error);
}

ulna_status tfl_settings_read(const void *table, tfl_settings **settings, ulna_error *error) {
    option_list list = {0};
    ulna_status status = read_table(&list, child(table, TFLITE_ARMNN_SETTINGS), error);
    if (status == ULNA_OK)
        status = tfl_settings_create(list.items, list.count, settings, error);
    ulna_arena_release(&list.arena);
    return status;
}
