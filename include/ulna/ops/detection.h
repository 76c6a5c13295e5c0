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
};

typedef struct ulna_non_max_suppression_attrs {
    int32_t center_boxes;       /* a box is a centre and a size, not two opposite corners */
    int32_t suppress_equal_iou; /* an overlap that equals the threshold suppresses too */
} ulna_non_max_suppression_attrs;

#endif
