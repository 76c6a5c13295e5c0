#include "reports/boxes.h"

#include "support/table.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    YOLO_SIDE = 640
};

/* Ultralytics writes "[height, width]". */
static void read_exported_size(const ulna_graph *graph, int64_t sides[2]) {
    const ulna_metadata *entry = NULL;
    for (size_t index = 0; (entry = ulna_graph_metadata(graph, index)); index++) {
        if (strcmp(entry->name, "imgsz") != 0 || entry->size > UINT8_MAX)
            continue;
        char *text = text_format("%.*s", (int)entry->size, (const char *)entry->data);
        char *next = text;
        for (int i = 0; i < 2; i++) {
            int64_t side = strtoll(next + strspn(next, "[, "), &next, 10);
            sides[i] = side > 0 ? side : sides[i];
        }
        free(text);
    }
}

static void settle_input(ulna_graph *graph) {
    const ulna_tensor *input = ulna_graph_input(graph, 0);
    picture_frame frame;
    if (input->shape.rank != 4 || !find_frame(input->type, &input->shape, NULL, &frame) ||
        (frame.height != ULNA_UNKNOWN && frame.width != ULNA_UNKNOWN))
        return;
    int64_t sides[2] = {YOLO_SIDE, YOLO_SIDE};
    read_exported_size(graph, sides);
    ulna_shape shape = input->shape;
    memcpy(&shape.dims[frame.is_channels_first ? 2 : 1], sides, sizeof sides);
    ulna_error error;
    require(ulna_graph_set_input_shape(graph, 0, &shape, &error), &error);
}

static bool is_given_pictures(const cli_options *options) {
    return options->inputs.count > 0 && !file_has_extension(options->inputs.items[0], ".npy");
}

static int32_t ssd_class_count(const ulna_graph *graph) {
    const ulna_node *node = ulna_graph_first_node(graph);
    while (node->op != ULNA_OP_DETECTION_POST_PROCESS)
        node = node->next;
    return ((const ulna_detection_post_process_attrs *)node->attrs)->class_count;
}

detector boxes_prepare(ulna_graph *graph, const label_list *labels, const cli_options *options) {
    detector model = {.kind = ulna_graph_detector_kind(graph)};
    const char *const *names = NULL;
    size_t count = 0;
    if (model.kind == ULNA_DETECTOR_SSD)
        model.class_count = ssd_class_count(graph);
    else if (model.kind && ulna_graph_read_class_names(graph, &names, &count, NULL) == ULNA_OK)
        model.class_count = (int32_t)count;
    if (model.kind == ULNA_DETECTOR_YOLO && is_given_pictures(options))
        settle_input(graph);
    size_t classes = (size_t)model.class_count;
    if (options->labels && classes && labels->count != classes && labels->count != classes + 1)
        fail("%s has %zu label%s, one a line, but the detector has %zu classes", options->labels,
             labels->count, plural(labels->count), classes);
    return model;
}

/* A list with one label too many starts with the background. */
static const char *name_of(const detector *model, const label_list *labels, int32_t index) {
    size_t line =
        (size_t)index + (model->class_count && labels->count == (size_t)model->class_count + 1);
    return line < labels->count ? labels->names[line] : NULL;
}

box_list boxes_read(const ulna_session *session, const detector *model, const label_list *labels,
                    const picture_view *view, const cli_options *options) {
    ulna_detect_options reading = {.size = sizeof reading,
                                   .width = (int32_t)view->part.width,
                                   .height = (int32_t)view->part.height,
                                   .fit = view->fit,
                                   .min_score = (float)options->min_score,
                                   .class_count = model->class_count};
    box_list list = {0};
    ulna_error error;
    require(
        ulna_session_read_detections(session, &reading, list.boxes, MAX_BOXES, &list.count, &error),
        &error);
    for (size_t i = 0; i < list.count; i++) {
        ulna_detection *box = &list.boxes[i];
        box->left += (float)view->part.left;
        box->right += (float)view->part.left;
        box->top += (float)view->part.top;
        box->bottom += (float)view->part.top;
        list.names[i] = name_of(model, labels, box->class_index);
    }
    return list;
}

void boxes_print(const box_list *list) {
    if (list->count == 0) {
        say("no objects; a lower --min-score may show some");
        return;
    }
    text_table table = {.alignment = "rrrrrrl"};
    table_titles(&table, "score|left|top|right|bottom|class|name");
    for (size_t i = 0; i < list->count; i++) {
        const ulna_detection *box = &list->boxes[i];
        const float corners[] = {box->left, box->top, box->right, box->bottom};
        table_cell(&table, "%.4f", (double)box->score);
        for (size_t corner = 0; corner < sizeof corners / sizeof *corners; corner++)
            table_cell(&table, "%.0f", (double)corners[corner]);
        table_cell(&table, "%d", (int)box->class_index);
        table_cell(&table, "%s", list->names[i] ? list->names[i] : "");
    }
    table_print(&table);
}

void boxes_add_json(const box_list *list, cJSON *object) {
    cJSON *array = cJSON_AddArrayToObject(object, "boxes");
    for (size_t i = 0; i < list->count; i++) {
        const ulna_detection *box = &list->boxes[i];
        cJSON *item = json_append(array);
        json_add_size(item, "index", (size_t)box->class_index);
        json_add_text(item, "label", list->names[i]);
        cJSON_AddItemToObject(item, "score", json_float(box->score));
        cJSON_AddItemToObject(item, "left", json_float(box->left));
        cJSON_AddItemToObject(item, "top", json_float(box->top));
        cJSON_AddItemToObject(item, "right", json_float(box->right));
        cJSON_AddItemToObject(item, "bottom", json_float(box->bottom));
    }
}
