/* What the kernels of NON_MAX_SUPPRESSION share. */
#ifndef ULNA_OPS_DETECTION_SUPPRESSION_H
#define ULNA_OPS_DETECTION_SUPPRESSION_H

#include "ops/detection/boxes.h"

/* Its inputs. */
enum {
    ULNA_SUPPRESSION_BOXES,
    ULNA_SUPPRESSION_SCORES,
    ULNA_SUPPRESSION_MAX_COUNT,
    ULNA_SUPPRESSION_IOU_THRESHOLD,
    ULNA_SUPPRESSION_SCORE_THRESHOLD,
    ULNA_SUPPRESSION_SIGMA,
};

typedef struct ulna_suppression_rule {
    ulna_non_max_suppression_attrs attrs;
    float iou_threshold, score_threshold, sigma;
} ulna_suppression_rule;

ulna_suppression_rule ulna_suppression_rule_of(const ulna_non_max_suppression_attrs *attrs,
                                               const ulna_value *const *inputs);

static inline bool ulna_overlap_suppresses(const ulna_suppression_rule *rule, float overlap) {
    return overlap > rule->iou_threshold ||
           (overlap == rule->iou_threshold && rule->attrs.suppress_equal_iou);
}

ulna_box ulna_read_box(const ulna_suppression_rule *rule, const ulna_value *boxes, int64_t index);

/* Writes one row of the outputs. */
void ulna_report_choice(ulna_value *const *outputs, int64_t row, int64_t image, int64_t class_index,
                        ulna_candidate choice);
/* Writes the count of rows, and zeros in the rest. */
void ulna_end_choices(ulna_value *const *outputs, int64_t count);

#endif
