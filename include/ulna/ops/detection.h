/* Operators that turn a detector's boxes into detections. */
#ifndef ULNA_OPS_DETECTION_H
#define ULNA_OPS_DETECTION_H

#include <stdint.h>

enum {
    /* NON_MAX_SUPPRESSION(boxes, scores, max_count, iou_threshold?, score_threshold?, sigma?)
     *     -> selected, selected_scores, count
     * Greedy suppression, for each image and class apart. `boxes` is [images, N, 4] and `scores`
     * [images, classes, N]. Only scores above `score_threshold` are kept, and a positive `sigma`
     * makes the suppression soft. `selected` is int64 [images * classes * min(max_count, N), 3]:
     * image, class and box. The first `count` (an int64 scalar) rows are results, and the rest
     * zeros. */
    ULNA_OP_NON_MAX_SUPPRESSION = 0x800,
    /* DETECTION_POST_PROCESS(encodings, scores, anchors) -> boxes, classes, best_scores, count
     * The end of an SSD: decodes boxes, suppresses overlaps and lists the best that remain.
     * `encodings` is [images, N, 4 or more] and `anchors` [N, 4], each starting with y, x, height
     * and width. `scores` is [images, N, class_count], perhaps after a background column. With
     * D = max_detections * classes_per_detection, `boxes` is [images, D, 4] (top, left, bottom,
     * right), `classes` and `best_scores` are [images, D], and `count` is [images]. All are
     * float32, and zero where nothing was detected. */
    ULNA_OP_DETECTION_POST_PROCESS = 0x801,
};

typedef struct ulna_non_max_suppression_attrs {
    int32_t center_boxes;       /* a box is a centre and a size, not two opposite corners */
    int32_t suppress_equal_iou; /* an overlap that equals the threshold suppresses too */
} ulna_non_max_suppression_attrs;

typedef struct ulna_detection_post_process_attrs {
    int32_t class_count;
    int32_t max_detections;
    /* Boxes compete by their best score, and each lists this many classes... */
    int32_t classes_per_detection;
    /* ...unless each class is suppressed apart, and gives at most this many boxes. */
    int32_t per_class;
    int32_t detections_per_class;
    float score_threshold; /* the least score that is kept */
    float iou_threshold;
    float scales[4]; /* divide the encodings */
} ulna_detection_post_process_attrs;

#endif
