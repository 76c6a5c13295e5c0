#include "reports/dump.h"

#include "files/folder.h"
#include "files/npy.h"
#include "support/text.h"
#include "support/value.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    LONGEST_FILE_STEM = 100
};

/* Undoes what the passes did to the order of a tensor's axes. */
static ulna_value in_original_layout(const ulna_tensor *tensor, const ulna_value *value) {
    if (tensor->origin == ULNA_UNKNOWN)
        return value_copy(value);
    uint8_t inverse[ULNA_MAX_RANK] = {0};
    for (int32_t axis = 0; axis < value->shape.rank; axis++)
        inverse[tensor->origin_order[axis]] = (uint8_t)axis;
    return value_transpose(value, inverse);
}

/* A file's number makes it unique, so that its name can be cut down to harmless characters. */
static ulna_status dump_tensor(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                               const ulna_value *value, ulna_error *error) {
    (void)step;
    (void)error;
    tensor_dump *dump = user;
    char *stem = text_format("%.*s", LONGEST_FILE_STEM, tensor->name ? tensor->name : "");
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-')
            *letter = '_';
    char *path = text_format("%s/%04zu_%s.npy", dump->folder, dump->count++, stem);
    ulna_value original = in_original_layout(tensor, value);
    npy_write(path, &original);
    value_free(&original);
    free(path);
    free(stem);
    return ULNA_OK;
}

void dump_start(tensor_dump *dump, ulna_session *session) {
    folder_create(dump->folder);
    ulna_session_set_observer(session, dump_tensor, dump);
}
