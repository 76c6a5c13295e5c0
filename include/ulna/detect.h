/* Turning a detector's outputs into boxes in a picture. */
#ifndef ULNA_DETECT_H
#define ULNA_DETECT_H

#include <ulna/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ulna_detector_kind {
    ULNA_DETECTOR_NONE = 0,
    /* It ends in DETECTION_POST_PROCESS, and takes stretched pictures. */
    ULNA_DETECTOR_SSD = 1,
    /* Its first output is laid out as Ultralytics exports it: [1, 4 + classes, cells] since YOLOv8,
     * [1, 3 * cells, 5 + classes] in YOLOv5, or [1, 300, 6] if it needs no suppression. It takes
     * letterboxed pictures from 0 to 1, with bars of 114. */
    ULNA_DETECTOR_YOLO = 2,
} ulna_detector_kind;

/* Judges by the operators and shapes, or by the metadata where the shapes are dynamic. */
ULNA_API ulna_detector_kind ulna_graph_detector_kind(const ulna_graph *graph);

typedef struct ulna_detect_options {
    size_t size;
    int32_t width, height; /* of the picture; default: those of the model's input */
    ulna_fit fit;          /* that made it the model's input; default: a stretch */
    float min_score;       /* default: 0.25 for YOLO, 0.5 for an SSD */
    /* The rest is for YOLO. */
    float max_overlap;   /* of two boxes of a class, as intersection over union; default: 0.7 */
    int32_t class_count; /* where masks or key points follow the scores; default: there are none */
} ulna_detect_options;

typedef struct ulna_detection {
    int32_t class_index;
    float score;
    float left, top, right, bottom; /* in the picture's pixels, and within it */
} ulna_detection;

/* Lists up to `capacity` objects that the last run found in its first picture, best first.
 * `options` may be NULL. */
ULNA_API ulna_status ulna_session_read_detections(const ulna_session *session,
                                                  const ulna_detect_options *options,
                                                  ulna_detection *detections, size_t capacity,
                                                  size_t *count, ulna_error *error);

#ifdef __cplusplus
}
#endif

#endif
