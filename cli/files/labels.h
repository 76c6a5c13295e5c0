/* Label files: UTF-8 text with one class on each line. */
#ifndef ULNA_CLI_FILES_LABELS_H
#define ULNA_CLI_FILES_LABELS_H

#include "files/file.h"

#include <stdint.h>

typedef struct label_list {
    file_contents file;
    const char **names;
    size_t count;
    size_t first_gap; /* the number of the first blank line that has a label after it, or 0 */
} label_list;

label_list labels_read(const char *path);
void labels_free(label_list *labels);

/* ImageNet models and label files come with and without a first class, "background". Such a
 * difference is made up for. */
bool labels_fit(const label_list *labels, int64_t class_count);
const char *labels_name(const label_list *labels, int64_t class_count, int64_t index);

#endif
