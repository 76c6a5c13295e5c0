#include "reports/notes.h"

#include "support/describe.h"
#include "support/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHOWN_LETTERS = 60
};

typedef struct appendix {
    const ulna_metadata *files;
    size_t file_count;
    const char *const *classes;
    size_t class_count;
} appendix;

static appendix appendix_of(ulna_graph *graph) {
    appendix found = {0};
    ulna_error error;
    if (ulna_graph_unpack_files(graph, &found.files, &found.file_count, &error) == ULNA_OK &&
        ulna_graph_read_class_names(graph, &found.classes, &found.class_count, &error) == ULNA_OK)
        return found;
    note("%s", error.message);
    return (appendix){0};
}

/* NULL if it is binary. Zeros may pad its end. */
static char *text_of(const ulna_metadata *entry) {
    const unsigned char *bytes = entry->data;
    size_t length = entry->size;
    char *numbers = NULL;
    if (strncmp(entry->name, "mean:", strlen("mean:")) == 0 ||
        strncmp(entry->name, "deviation:", strlen("deviation:")) == 0) {
        for (size_t i = 0; i < length / sizeof(float); i++)
            text_add_item(&numbers, "%g", (double)((const float *)entry->data)[i]);
        return numbers;
    }
    while (length > 0 && bytes[length - 1] == 0)
        length--;
    for (size_t i = 0; i < length; i++)
        if (bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < ' '))
            return NULL;
    return length <= INT_MAX ? text_format("%.*s", (int)length, length ? (const char *)bytes : "")
                             : NULL;
}

void notes_print(ulna_graph *graph) {
    const ulna_metadata *entry = NULL;
    for (size_t i = 0; (entry = ulna_graph_metadata(graph, i)); i++) {
        char *text = text_of(entry);
        if (text)
            say("metadata %s: %.*s%s", entry->name, SHOWN_LETTERS, text,
                strlen(text) > SHOWN_LETTERS ? "..." : "");
        else
            say("metadata %s (%s)", entry->name, describe_bytes(entry->size).text);
        free(text);
    }
    appendix found = appendix_of(graph);
    for (size_t i = 0; i < found.file_count; i++)
        say("file     %s (%s)", found.files[i].name, describe_bytes(found.files[i].size).text);
    char *names = NULL;
    for (size_t i = 0; i < found.class_count; i++)
        text_add_item(&names, "%s", found.classes[i]);
    if (names)
        say("classes  %zu: %s", found.class_count, names);
    free(names);
}

static void append_entry(cJSON *array, const ulna_metadata *entry) {
    cJSON *item = json_append(array);
    char *text = text_of(entry);
    json_add_text(item, "name", entry->name);
    json_add_size(item, "bytes", entry->size);
    json_add_text(item, "text", text);
    free(text);
}

void notes_add_json(ulna_graph *graph, cJSON *object) {
    cJSON *entries = cJSON_AddArrayToObject(object, "metadata");
    for (size_t i = 0; ulna_graph_metadata(graph, i); i++)
        append_entry(entries, ulna_graph_metadata(graph, i));
    appendix found = appendix_of(graph);
    cJSON *files = cJSON_AddArrayToObject(object, "files");
    for (size_t i = 0; i < found.file_count; i++)
        append_entry(files, &found.files[i]);
    cJSON *classes = cJSON_AddArrayToObject(object, "classes");
    for (size_t i = 0; i < found.class_count; i++)
        cJSON_AddItemToArray(classes, json_text(found.classes[i]));
}
