#include "ops/families.h"

extern const ulna_op_def ulna_grid_sample_op, ulna_roi_align_op, ulna_read_frame_op;

const ulna_op_def *const ulna_sampling_ops[] = {&ulna_grid_sample_op, &ulna_roi_align_op,
                                                &ulna_read_frame_op, NULL};
