#include "ops/detection/boxes.h"
#include "ops/families.h"

const ulna_op_def *const ulna_detection_ops[] = {&ulna_non_max_suppression_op,
                                                 &ulna_detection_post_process_op, NULL};
