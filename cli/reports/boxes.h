/* What a detector found in a picture. */
#ifndef ULNA_CLI_REPORTS_BOXES_H
#define ULNA_CLI_REPORTS_BOXES_H

#include "files/json.h"
#include "files/labels.h"
#include "inputs/pixels.h"

#include <ulna/detect.h>

enum {
    MAX_BOXES = 300
};

typedef struct detector {
    ulna_detector_kind kind;
    int32_t class_count; /* 0 if the model does not tell */
} detector;

typedef struct box_list {
    size_t count;
    ulna_detection boxes[MAX_BOXES];
    const char *names[MAX_BOXES]; /* each may be NULL */
} box_list;

/* Also gives YOLO's input, if it is dynamic, the size that the model was exported for. */
detector boxes_prepare(ulna_graph *graph, const label_list *labels, const cli_options *options);
box_list boxes_read(const ulna_session *session, const detector *model, const label_list *labels,
                    const picture_view *view, const cli_options *options);
void boxes_print(const box_list *list);
void boxes_add_json(const box_list *list, cJSON *object);

#endif
