#include "files/labels.h"

#include "fail.h"

#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BACKGROUND "background"

enum {
    IMAGENET_CLASSES = 1000
};

static char *trim(char *line) {
    size_t length = strlen(line);
    while (length > 0 && strchr(" \t", line[length - 1]))
        line[--length] = '\0';
    return line + strspn(line, " \t");
}

label_list labels_read(const char *path) {
    label_list labels = {.file = file_read(path)};
    char *rest = labels.file.bytes;
    if (strlen(rest) < labels.file.size)
        fail("%s is not UTF-8 text; if it is UTF-16, save it as UTF-8", path);
    if (file_starts_with(&labels.file, BYTE_ORDER_MARK))
        rest += strlen(BYTE_ORDER_MARK);

    for (size_t line_number = 1; *rest; line_number++) {
        char *line = rest;
        char *end = line + strcspn(line, "\r\n");
        rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        line = trim(line);
        if (!*line)
            continue;
        labels.names = grow(labels.names, labels.count, sizeof(char *));
        labels.names[labels.count++] = line;
        if (line_number > labels.count && labels.first_gap == 0)
            labels.first_gap = labels.count;
    }
    if (labels.count == 0)
        fail("%s has no labels", path);
    return labels;
}

void labels_free(label_list *labels) {
    free(labels->names);
    free(labels->file.bytes);
}

bool labels_fit(const label_list *labels, int64_t class_count) {
    int64_t count = (int64_t)labels->count;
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
