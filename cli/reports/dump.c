#include "reports/dump.h"

#include "files/folder.h"
#include "files/npy.h"
#include "support/describe.h"
#include "support/text.h"
#include "support/value.h"

#include <ctype.h>
#include <stdlib.h>
#include <ulna/verify.h>

enum {
    LONGEST_FILE_STEM = 100 /* well within the 255 bytes that a file's name may have */
};

static ulna_counterpart find_original(const tensor_dump *dump, const ulna_tensor *tensor,
                                      int32_t rank) {
    size_t subgraph = 0;
    while (ulna_graph_subgraph(dump->compiled, subgraph) != tensor->graph)
        subgraph++;
    return ulna_graph_find_counterpart(ulna_graph_subgraph(dump->graph, subgraph), tensor->origin,
                                       tensor->origin_order, rank);
}

/* A file's number makes it unique, so that its name can be cut down to harmless characters. */
static void save(tensor_dump *dump, const ulna_counterpart *found, const ulna_value *value) {
    char *stem = text_format("%.*s", LONGEST_FILE_STEM, tensor_name(found->tensor));
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-')
            *letter = '_';
    char *path = text_format("%s/%04zu_%s.npy", dump->folder, dump->count++, stem);
    ulna_value original = value_transpose(value, found->order);
    if (found->is_reshaped)
        original.shape = found->tensor->shape;
    npy_write(path, &original);
    value_free(&original);
    free(path);
    free(stem);
}

static ulna_status dump_tensor(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                               const ulna_value *value, ulna_error *error) {
    (void)step;
    (void)error;
    tensor_dump *dump = user;
    if (tensor->origin == ULNA_UNKNOWN)
        return ULNA_OK;
    ulna_counterpart found = find_original(dump, tensor, value->shape.rank);
    if (!found.tensor)
        return ULNA_OK;
    /* Where a lowering's last nodes do run, each leads to the same tensor of the file. */
    if (found.tensor == dump->last_saved && tensor != dump->last_made)
        return ULNA_OK;
    save(dump, &found, value);
    dump->last_saved = found.tensor;
    dump->last_made = tensor;
    return ULNA_OK;
}

void dump_start(tensor_dump *dump, const ulna_model *model, ulna_session *session) {
    folder_create(dump->folder);
    dump->compiled = ulna_model_graph(model);
    ulna_session_set_observer(session, dump_tensor, dump);
}
