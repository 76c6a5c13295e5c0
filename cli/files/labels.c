#include "files/labels.h"

#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BACKGROUND "background"

enum {
    IMAGENET_CLASSES = 1000
};

static bool split_lines(label_list *labels, ulna_error *error) {
    char *text = NULL;
    if (!file_text(&labels->file, &text, error))
        return false;
    size_t line_number = 0;
    for (char *line; (line = next_line(&text));) {
        line_number++;
        line = text_trim(line);
        if (!*line)
            continue;
        labels->names = grow(labels->names, labels->count, sizeof(char *));
        labels->names[labels->count++] = line;
        if (line_number > labels->count && labels->first_gap == 0)
            labels->first_gap = labels->count;
    }
    return labels->count > 0 || REFUSE(error, "%s has no labels", labels->file.path);
}

label_list labels_read(const char *path) {
    ulna_error error;
    label_list labels = {0};
    if (!file_read(path, &(ulna_limits){0}, &labels.file, &error) || !split_lines(&labels, &error))
        fail("%s", error.message);
    return labels;
}

label_list labels_of_model(ulna_graph *graph) {
    const char *const *names = NULL;
    label_list labels = {0};
    if (ulna_graph_read_class_names(graph, &names, &labels.count, NULL) != ULNA_OK)
        return (label_list){0};
    size_t size = 1;
    for (size_t i = 0; i < labels.count; i++)
        size += strlen(names[i]) + 1;
    char *next = labels.file.bytes = allocate(size, 1);
    labels.names = allocate(labels.count, sizeof(char *));
    for (size_t i = 0; i < labels.count; i++) {
        labels.names[i] = next;
        next = stpcpy(next, names[i]) + 1;
    }
    return labels;
}

void labels_free(label_list *labels) {
    free(labels->names);
    free(labels->file.bytes);
}

bool labels_fit(const label_list *labels, int64_t class_count) {
    int64_t count = (int64_t)labels->count;
    if (count == 0)
        return false;
    if (count == class_count)
        return true;
    if (labels->first_gap) /* the blank line may be the class that is missing */
        return false;
    bool has_background = strcasestr(labels->names[0], BACKGROUND) != NULL;
    if (count == class_count + 1)
        return has_background || class_count == IMAGENET_CLASSES;
    return count == IMAGENET_CLASSES && class_count == count + 1 && !has_background;
}

const char *labels_name(const label_list *labels, int64_t class_count, int64_t index) {
    int64_t line = index + (int64_t)labels->count - class_count;
    return line < 0 ? BACKGROUND : labels->names[line];
}

static int fold(char letter) {
    return letter == '_' ? ' ' : tolower((unsigned char)letter);
}

static bool reads_as(const char *text, size_t length, const char *name) {
    size_t same = 0;
    while (same < length && fold(text[same]) == fold(name[same]))
        same++;
    return same == length && !name[same];
}

static bool is_whole_name(const char *label, const char *name) {
    return reads_as(label, strlen(label), name);
}

/* The length of a first word such as "n01440764" or "17", or 0. */
static size_t id_length(const char *label) {
    size_t letters = isalpha((unsigned char)*label) != 0;
    size_t digits = strspn(label + letters, "0123456789");
    return digits > 0 && isblank((unsigned char)label[letters + digits]) ? letters + digits : 0;
}

static bool is_partial_name(const char *label, const char *name) {
    size_t id = id_length(label);
    if (id > 0 && reads_as(label, id, name))
        return true;
    for (const char *part = label + id; *(part += strspn(part, ", \t")); part += strcspn(part, ","))
        if (reads_as(part, strcspn(part, ","), name))
            return true;
    return false;
}

size_t labels_find(const label_list *labels, int64_t class_count, const char *name,
                   int64_t found[2]) {
    bool (*const tests[])(const char *, const char *) = {is_whole_name, is_partial_name};
    size_t count = 0;
    for (size_t i = 0; i < sizeof tests / sizeof *tests && count == 0; i++)
        for (int64_t index = 0; index < class_count && count < 2; index++)
            if (tests[i](labels_name(labels, class_count, index), name))
                found[count++] = index;
    return count;
}
