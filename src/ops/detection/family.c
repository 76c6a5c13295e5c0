#include "ops/families.h"

const ulna_op_def *const ulna_detection_ops[] = {NULL};
