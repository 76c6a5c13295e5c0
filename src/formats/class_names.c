/* The names of a model's classes. TFLite's tools archive a file of labels with one on each line.
 * Ultralytics writes a table from numbers to names: in Python's notation as ONNX's entry "names",
 * and in JSON under that key in an archived "metadata.json". */
#include <stdlib.h>
#include <string.h>

#include "graph/metadata.h"

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Names are cut out of a copy of the text, in place. */
typedef struct name_list {
    ulna_arena *arena;
    const char **names;
    size_t count;
    bool lacks_memory;
} name_list;

static void add_name(name_list *list, const char *name) {
    list->lacks_memory |= !ULNA_APPEND(list->arena, list->names, list->count, name);
}

/* A blank line is a class without a name, unless only blank ones follow. */
static void read_lines(name_list *list, char *text) {
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    while (*text) {
        char *line = text + strspn(text, " \t"), *end = line + strcspn(line, "\r\n");
        text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        while (end > line && strchr(BLANKS, end[-1]))
            end--;
        *end = '\0';
        add_name(list, line);
    }
    while (list->count > 0 && !*list->names[list->count - 1])
        list->count--;
}

static bool take(char **text, char mark) {
    *text += strspn(*text, BLANKS);
    const bool is_there = **text == mark;
    *text += is_there;
    return is_there;
}

/* Reads an escape such as u00e9 or xe9, after its backslash. False for any other. */
static bool take_code_point(char **text, unsigned long *point) {
    const size_t length = **text == 'x' ? 2 : **text == 'u' ? 4 : **text == 'U' ? 8 : 0;
    char digits[9] = {0};
    if (length == 0 || strnlen(*text + 1, length) < length)
        return false;
    *point = strtoul(memcpy(digits, *text + 1, length), NULL, 16);
    *text += 1 + length;
    return true;
}

static char *put_utf8(char *to, unsigned long point) {
    const int tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *to++ = (char)(tail == 0 ? point : 0xFF80U >> tail | point >> 6 * tail);
    for (int i = tail - 1; i >= 0; i--)
        *to++ = (char)(0x80 | (point >> 6 * i & 0x3F));
    return to;
}

static char *unescape(char *to, char **text) {
    unsigned long point, low;
    if (!take_code_point(text, &point)) {
        const char letter = *(*text)++;
        *to = (char)(letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter);
        return to + 1;
    }
    /* JSON writes the points past 16 bits as two. */
    if (point >> 10 == 0xD800 >> 10 && strncmp(*text, "\\u", 2) == 0 && take(text, '\\') &&
        take_code_point(text, &low))
        point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
    return put_utf8(to, point);
}

/* A string in either kind of quotes, or NULL. */
static const char *take_string(char **text) {
    if (!take(text, '"') && !take(text, '\''))
        return NULL;
    const char quote = (*text)[-1];
    char *start = *text, *to = start;
    while (**text && **text != quote) {
        const char letter = *(*text)++;
        if (letter == '\\' && **text)
            to = unescape(to, text);
        else
            *to++ = letter;
    }
    if (!take(text, quote))
        return NULL;
    *to = '\0';
    return start;
}

/* Leaves the list empty unless the table's keys count up from 0. */
static void read_table(name_list *list, char *text) {
    bool goes_on = take(&text, '{');
    while (goes_on) {
        const char *key = take_string(&text);
        const unsigned long index = key ? strtoul(key, NULL, 10) : strtoul(text, &text, 10);
        const char *name = index == list->count && take(&text, ':') ? take_string(&text) : NULL;
        if (name)
            add_name(list, name);
        goes_on = name && take(&text, ',');
    }
    if (!take(&text, '}'))
        list->count = 0;
}

static void read_json(name_list *list, char *text) {
    static const char key[] = "\"names\":";
    char *found = strstr(text, key);
    if (found)
        read_table(list, found + strlen(key));
}

static void read_entry(name_list *list, const ulna_metadata *entry,
                       void (*read)(name_list *, char *)) {
    char *text = ulna_arena_text(list->arena, entry->size ? entry->data : "", entry->size);
    list->lacks_memory |= !text;
    if (text)
        read(list, text);
}

ulna_status ulna_graph_read_class_names(ulna_graph *graph, const char *const **names, size_t *count,
                                        ulna_error *error) {
    if (!graph || !names || !count)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the graph or a result is NULL");
    *count = 0;
    name_list list = {.arena = &graph->module->arena};
    const ulna_metadata *table = ulna_find_metadata(graph->module, "names"), *files = NULL;
    size_t file_count = 0;
    if (table)
        read_entry(&list, table, read_table);
    if (list.count == 0)
        ULNA_TRY(ulna_graph_unpack_files(graph, &files, &file_count, error));
    for (size_t i = 0; i < file_count && list.count == 0; i++)
        if (strcasestr(files[i].name, "label"))
            read_entry(&list, &files[i], read_lines);
        else if (strcmp(files[i].name, "metadata.json") == 0)
            read_entry(&list, &files[i], read_json);
    if (list.lacks_memory)
        return ulna_out_of_memory(error);
    *names = list.names;
    *count = list.count;
    return ULNA_OK;
}
