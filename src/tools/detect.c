/* Decoding the outputs of SSD and YOLO detectors. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <ulna/detect.h>
#include <ulna/inspect.h>

#include "base/numbers.h"
#include "graph/graph.h"
#include "ops/detection/boxes.h"

#define SSD_MIN_SCORE 0.5F
#define YOLO_MIN_SCORE 0.25F
#define YOLO_MAX_OVERLAP 0.7F
/* TFLite exports give shares of the input, and ONNX exports pixels. */
#define LARGEST_SHARE 4

enum {
    CORNERS = 4,
    MAX_CHANNELS = 4,
    FINEST_STRIDE = 8,
    COARSE_STRIDE = 32,
    COARSEST_STRIDE = 64, /* of the P6 models */
    V5_ANCHORS = 3,
    FINAL_ROWS = 300,
    FINAL_COLUMNS = 6
};

enum {
    SSD_BOXES,
    SSD_CLASSES,
    SSD_SCORES,
    SSD_COUNT,
    SSD_OUTPUTS
};

typedef enum yolo_layout {
    NOT_YOLO,
    YOLO_COLUMNS, /* a column for each cell: centre, size and scores */
    YOLO_ROWS,    /* a row for each anchor: centre, size, objectness and scores */
    YOLO_FINAL    /* a row for each object: corners, score and class */
} yolo_layout;

typedef struct extent {
    int64_t width, height;
} extent;

/* Their corners are shares of the model's input. */
typedef struct candidates {
    ulna_detection *items;
    size_t count;
} candidates;

/* The picture that the first layer takes, or NULL. */
static const ulna_tensor *picture_of(const ulna_graph *graph) {
    if (graph->input_count == 0)
        return NULL;
    for (const ulna_node *node = graph->first_node; node; node = node->next)
        if (node->op == ULNA_OP_READ_FRAME)
            return node->outputs[0];
    return graph->inputs[0].tensor->shape.rank == 4 ? graph->inputs[0].tensor : NULL;
}

static extent extent_of(const ulna_shape *picture) {
    const int64_t *dims = picture->dims;
    bool is_channels_last = dims[3] > 0 && dims[3] <= MAX_CHANNELS;
    return is_channels_last ? (extent){dims[2], dims[1]} : (extent){dims[3], dims[2]};
}

static bool is_known(extent size) {
    return size.width > 0 && size.height > 0 && size.width <= INT32_MAX && size.height <= INT32_MAX;
}

/* Finds which of the graph's outputs are those of the post-processing. */
static bool find_ssd(const ulna_graph *graph, size_t indices[SSD_OUTPUTS]) {
    unsigned found = 0;
    const ulna_node *first = NULL;
    for (size_t i = 0; i < graph->output_count; i++) {
        const ulna_node *node = graph->outputs[i].tensor->producer;
        if (!node || node->op != ULNA_OP_DETECTION_POST_PROCESS || (first && node != first))
            continue;
        first = node;
        for (size_t role = 0; role < SSD_OUTPUTS; role++) {
            if (node->outputs[role] != graph->outputs[i].tensor)
                continue;
            indices[role] = i;
            found |= 1U << role;
        }
    }
    return found == (1U << SSD_OUTPUTS) - 1;
}

static bool is_cell_count(int64_t count, extent input, int64_t anchors) {
    int64_t cells = 0;
    for (int64_t stride = FINEST_STRIDE; stride <= COARSEST_STRIDE; stride *= 2) {
        cells += ulna_divide_up(input.width, stride) * ulna_divide_up(input.height, stride);
        if (stride >= COARSE_STRIDE && count == cells * anchors)
            return true;
    }
    return false;
}

static yolo_layout layout_of(const ulna_shape *output, extent input) {
    if (output->rank != 3 || output->dims[0] == 0 || !is_known(input))
        return NOT_YOLO;
    int64_t rows = output->dims[1], columns = output->dims[2];
    if (rows > CORNERS && is_cell_count(columns, input, 1))
        return YOLO_COLUMNS;
    if (columns > CORNERS + 1 && is_cell_count(rows, input, V5_ANCHORS))
        return YOLO_ROWS;
    return rows == FINAL_ROWS && columns == FINAL_COLUMNS ? YOLO_FINAL : NOT_YOLO;
}

static bool has_task(const ulna_graph *graph, const char *task) {
    const ulna_metadata *entry = NULL;
    for (size_t i = 0; (entry = ulna_graph_metadata(graph, i)); i++)
        if (strcmp(entry->name, "task") == 0)
            return entry->size == strlen(task) && memcmp(entry->data, task, entry->size) == 0;
    return false;
}

ulna_detector_kind ulna_graph_detector_kind(const ulna_graph *graph) {
    const ulna_tensor *picture = picture_of(graph);
    size_t indices[SSD_OUTPUTS];
    if (!picture || graph->output_count == 0)
        return ULNA_DETECTOR_NONE;
    if (find_ssd(graph, indices))
        return ULNA_DETECTOR_SSD;
    const ulna_shape *output = &graph->outputs[0].tensor->shape;
    extent input = extent_of(&picture->shape);
    bool is_yolo =
        is_known(input) && ulna_shape_count(output) != ULNA_UNKNOWN
            ? layout_of(output, input) != NOT_YOLO && !has_task(graph, "obb")
            : output->rank == 3 && (has_task(graph, "detect") || has_task(graph, "segment") ||
                                    has_task(graph, "pose"));
    return is_yolo ? ULNA_DETECTOR_YOLO : ULNA_DETECTOR_NONE;
}

static float number_at(const ulna_value *value, int64_t index) {
    return (float)ulna_value_get(value, index);
}

static int32_t class_at(const ulna_value *value, int64_t index) {
    return (int32_t)fmin(fmax(round(ulna_value_get(value, index)), 0), INT32_MAX);
}

static void list_ssd(const ulna_session *session, const size_t indices[SSD_OUTPUTS],
                     float min_score, candidates *found) {
    const ulna_value *boxes = ulna_session_output(session, indices[SSD_BOXES]);
    const ulna_value *classes = ulna_session_output(session, indices[SSD_CLASSES]);
    const ulna_value *scores = ulna_session_output(session, indices[SSD_SCORES]);
    if (scores->shape.dims[0] == 0)
        return;
    int64_t count = class_at(ulna_session_output(session, indices[SSD_COUNT]), 0);
    for (int64_t i = 0; i < scores->shape.dims[1] && i < count; i++)
        if (number_at(scores, i) >= min_score)
            found->items[found->count++] =
                (ulna_detection){class_at(classes, i),
                                 number_at(scores, i),
                                 .left = number_at(boxes, CORNERS * i + 1),
                                 .top = number_at(boxes, CORNERS * i),
                                 .right = number_at(boxes, CORNERS * i + 3),
                                 .bottom = number_at(boxes, CORNERS * i + 2)};
}

/* A YOLO output as a list of entries, each of which has fields. */
typedef struct yolo_table {
    const ulna_value *value;
    yolo_layout layout;
    int64_t entries, fields;
} yolo_table;

static yolo_table table_of(const ulna_value *value, extent input) {
    yolo_layout layout = layout_of(&value->shape, input);
    const int64_t *dims = value->shape.dims;
    return layout == YOLO_COLUMNS ? (yolo_table){value, layout, dims[2], dims[1]}
                                  : (yolo_table){value, layout, dims[1], dims[2]};
}

static int64_t place_of(const yolo_table *table, int64_t entry, int64_t field) {
    return table->layout == YOLO_COLUMNS ? field * table->entries + entry
                                         : entry * table->fields + field;
}

static float field_of(const yolo_table *table, int64_t entry, int64_t field) {
    return number_at(table->value, place_of(table, entry, field));
}

static ulna_detection best_class(const yolo_table *table, int64_t entry, int32_t class_count) {
    if (table->layout == YOLO_FINAL)
        return (ulna_detection){.class_index =
                                    class_at(table->value, place_of(table, entry, CORNERS + 1)),
                                .score = field_of(table, entry, CORNERS)};
    int64_t first = CORNERS + (table->layout == YOLO_ROWS);
    ulna_detection best = {0};
    for (int32_t i = 0; first + i < table->fields && (class_count == 0 || i < class_count); i++) {
        float score = field_of(table, entry, first + i);
        if (score > best.score)
            best = (ulna_detection){.class_index = i, .score = score};
    }
    if (table->layout == YOLO_ROWS)
        best.score *= field_of(table, entry, CORNERS);
    return best;
}

static bool is_in_pixels(const yolo_table *table) {
    for (int64_t entry = 0; entry < table->entries; entry++)
        if (field_of(table, entry, table->layout == YOLO_FINAL ? 2 : 0) > LARGEST_SHARE)
            return true;
    return false;
}

static void list_yolo(const yolo_table *table, extent input, const ulna_detect_options *options,
                      candidates *found) {
    extent unit = is_in_pixels(table) ? input : (extent){1, 1};
    for (int64_t entry = 0; entry < table->entries; entry++) {
        ulna_detection box = best_class(table, entry, options->class_count);
        if (!(box.score >= options->min_score))
            continue;
        float numbers[CORNERS];
        for (int i = 0; i < CORNERS; i++)
            numbers[i] = field_of(table, entry, i) / (float)(i % 2 ? unit.height : unit.width);
        bool is_centred = table->layout != YOLO_FINAL;
        box.left = is_centred ? numbers[0] - numbers[2] / 2 : numbers[0];
        box.top = is_centred ? numbers[1] - numbers[3] / 2 : numbers[1];
        box.right = is_centred ? numbers[0] + numbers[2] / 2 : numbers[2];
        box.bottom = is_centred ? numbers[1] + numbers[3] / 2 : numbers[3];
        found->items[found->count++] = box;
    }
}

static int best_first(const void *left, const void *right) {
    const ulna_detection *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : memcmp(left, right, sizeof *a);
}

static ulna_box corners_of(const ulna_detection *box) {
    return (ulna_box){box->top, box->left, box->bottom, box->right};
}

static bool is_hidden(const ulna_detection *box, const ulna_detection *kept, size_t count,
                      float max_overlap) {
    const ulna_box own = corners_of(box);
    for (size_t i = 0; i < count; i++) {
        const ulna_box other = corners_of(&kept[i]);
        if (kept[i].class_index == box->class_index && ulna_box_overlap(&own, &other) > max_overlap)
            return true;
    }
    return false;
}

/* From a share of the input's side to the picture's pixels. */
static float unfit(float share, int64_t input, int64_t start, int64_t length, int32_t picture) {
    float pixels = (share * (float)input - (float)start) / (float)length * (float)picture;
    return fminf(fmaxf(pixels, 0), (float)picture);
}

static void move_to_picture(ulna_detection *box, extent input, const ulna_detect_options *options) {
    int32_t width = options->width, height = options->height;
    ulna_rectangle place =
        ulna_fit_picture(options->fit, width, height, (int32_t)input.width, (int32_t)input.height);
    box->left = unfit(box->left, input.width, place.left, place.width, width);
    box->right = unfit(box->right, input.width, place.left, place.width, width);
    box->top = unfit(box->top, input.height, place.top, place.height, height);
    box->bottom = unfit(box->bottom, input.height, place.top, place.height, height);
}

static ulna_status complete_options(ulna_detect_options *options, extent input, bool is_ssd,
                                    ulna_error *error) {
    if (options->width < 0 || options->height < 0 || options->class_count < 0 ||
        (unsigned)options->fit > ULNA_FIT_LETTERBOX)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "the picture's size or fit, or the count of classes, is out of range");
    if (options->width == 0)
        options->width = (int32_t)input.width;
    if (options->height == 0)
        options->height = (int32_t)input.height;
    if (options->fit == ULNA_FIT_NONE)
        options->fit = ULNA_FIT_STRETCH;
    if (options->min_score == 0)
        options->min_score = is_ssd ? SSD_MIN_SCORE : YOLO_MIN_SCORE;
    if (options->max_overlap == 0)
        options->max_overlap = YOLO_MAX_OVERLAP;
    return ULNA_OK;
}

ulna_status ulna_session_read_detections(const ulna_session *session,
                                         const ulna_detect_options *options,
                                         ulna_detection *detections, size_t capacity, size_t *count,
                                         ulna_error *error) {
    *count = 0;
    ulna_detect_options chosen = {0};
    ULNA_TRY(ULNA_READ_SIZED(ulna_detect_options, &chosen, options, error));
    const ulna_graph *graph = ulna_session_graph(session);
    const ulna_tensor *picture = graph->output_count > 0 ? picture_of(graph) : NULL;
    extent input = picture ? extent_of(ulna_session_tensor_shape(session, picture)) : (extent){0};
    size_t indices[SSD_OUTPUTS] = {0};
    bool is_ssd = find_ssd(graph, indices);
    const ulna_value *output = ulna_session_output(session, indices[SSD_SCORES]);
    if (!is_known(input) || (!is_ssd && layout_of(&output->shape, input) == NOT_YOLO))
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "the model's outputs are not those of an SSD or of YOLO");
    if (!output->data)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the session has no results; run it first");
    ULNA_TRY(complete_options(&chosen, input, is_ssd, error));

    yolo_table table = table_of(output, input);
    candidates found = {.items = calloc((size_t)table.entries + 1, sizeof(ulna_detection))};
    if (!found.items)
        return ulna_out_of_memory(error);
    if (is_ssd)
        list_ssd(session, indices, chosen.min_score, &found);
    else
        list_yolo(&table, input, &chosen, &found);
    qsort(found.items, found.count, sizeof *found.items, best_first);
    bool is_suppressed = is_ssd || table.layout == YOLO_FINAL;
    for (size_t i = 0; i < found.count && *count < capacity; i++)
        if (is_suppressed || !is_hidden(&found.items[i], detections, *count, chosen.max_overlap))
            detections[(*count)++] = found.items[i];
    free(found.items);
    for (size_t i = 0; i < *count; i++)
        move_to_picture(&detections[i], input, &chosen);
    return ULNA_OK;
}
