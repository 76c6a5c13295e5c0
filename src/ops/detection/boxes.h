/* Boxes, their overlap, and a queue that gives them best first. Detectors keep a few boxes of
 * thousands, so a heap saves sorting the rest. */
#ifndef ULNA_OPS_DETECTION_BOXES_H
#define ULNA_OPS_DETECTION_BOXES_H

#include "graph/op.h"

extern const ulna_op_def ulna_non_max_suppression_op;
extern const ulna_op_def ulna_detection_post_process_op;

typedef struct ulna_box {
    float top, left, bottom, right;
} ulna_box;

/* Intersection over union, or 0 if either box has no area. */
float ulna_box_overlap(const ulna_box *a, const ulna_box *b);

typedef struct ulna_candidate {
    float score;
    int32_t index;
    int32_t compared; /* how many chosen boxes it has been compared with */
} ulna_candidate;

/* Among equal scores the lower index comes first. No score is NaN. */
typedef struct ulna_candidates {
    ulna_candidate *items;
    int64_t count;
} ulna_candidates;

/* Makes a queue of items that are in any order. */
void ulna_candidates_arrange(ulna_candidates *queue);
/* The queue must not be empty. */
ulna_candidate ulna_candidates_pop(ulna_candidates *queue);
void ulna_candidates_push(ulna_candidates *queue, ulna_candidate candidate);

/* For shape rules: reserves scratch memory for a queue of `boxes`, which may be unknown. */
ulna_status ulna_candidates_reserve(ulna_call *call, int64_t boxes);

#endif
