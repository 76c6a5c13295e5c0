#include "files/metadata.h"

#include "support/fail.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <ulna/detect.h>

enum {
    CHANNELS = 3
};

typedef struct stated_normalization {
    char *input_name;
    normalization stated;
    struct stated_normalization *next;
} stated_normalization;

static stated_normalization *kept;

/* The list is empty if there is no such entry. */
static number_list read_floats(const ulna_graph *graph, const char *kind, const char *input_name) {
    char *name = text_format("%s:%s", kind, input_name);
    number_list list = {0};
    const ulna_metadata *entry = NULL;
    for (size_t index = 0; (entry = ulna_graph_metadata(graph, index)); index++) {
        if (strcmp(entry->name, name) != 0)
            continue;
        list.count = entry->size / sizeof(float);
        for (size_t i = 0; i < list.count && i < CHANNELS; i++)
            list.items[i] = ((const float *)entry->data)[i];
    }
    free(name);
    return list;
}

void metadata_keep(const ulna_graph *graph) {
    for (size_t i = 0; i < ulna_graph_input_count(graph); i++) {
        const char *name = ulna_graph_input(graph, i)->name;
        normalization stated = {read_floats(graph, "mean", name),
                                read_floats(graph, "deviation", name), false};
        if (i == 0 && ulna_graph_detector_kind(graph) == ULNA_DETECTOR_YOLO)
            stated = (normalization){{1, {0}}, {1, {UINT8_MAX}}, .is_letterboxed = true};
        if (stated.mean.count == 0 && stated.deviation.count == 0)
            continue;
        stated_normalization *added = allocate(1, sizeof *added);
        *added = (stated_normalization){text_format("%s", name), stated, kept};
        kept = added;
    }
}

static bool is_valid(const number_list *list, double above) {
    bool are_in_range = list->count == 1 || list->count == CHANNELS;
    for (size_t i = 0; are_in_range && i < list->count; i++)
        are_in_range = isfinite(list->items[i]) && list->items[i] > above;
    return are_in_range;
}

bool metadata_find(const char *input_name, normalization *found) {
    const stated_normalization *item = kept;
    while (item && strcmp(item->input_name, input_name) != 0)
        item = item->next;
    if (!item)
        return false;
    *found = item->stated;
    if (is_valid(&found->mean, -INFINITY) && is_valid(&found->deviation, 0))
        return true;
    note_once("the mean and deviation in the metadata of '%s' do not suit a picture", input_name);
    return false;
}
