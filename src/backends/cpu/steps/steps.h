/* The steps that multiply no matrices. */
#ifndef ULNA_CPU_STEPS_STEPS_H
#define ULNA_CPU_STEPS_STEPS_H

#include "backends/cpu/step.h"

/* These go last, in this order, as other steps fuse some elementwise operators. */
ulna_cpu_matcher ulna_cpu_match_fused, ulna_cpu_match_elementwise;

ulna_cpu_matcher ulna_cpu_match_reduce; /* also for global pooling */
ulna_cpu_matcher ulna_cpu_match_typed_reduce;
ulna_cpu_matcher ulna_cpu_match_extremes;
ulna_cpu_matcher ulna_cpu_match_cumulate;
ulna_cpu_matcher ulna_cpu_match_range;
ulna_cpu_matcher ulna_cpu_match_rotate;
ulna_cpu_matcher ulna_cpu_match_pool;
ulna_cpu_matcher ulna_cpu_match_softmax;
ulna_cpu_matcher ulna_cpu_match_normalize;
ulna_cpu_matcher ulna_cpu_match_normalize_f64; /* also for a softmax */
ulna_cpu_matcher ulna_cpu_match_arg_reduce;
ulna_cpu_matcher ulna_cpu_match_local_response;
ulna_cpu_matcher ulna_cpu_match_dft;
ulna_cpu_matcher ulna_cpu_match_magnitude;
ulna_cpu_matcher ulna_cpu_match_stack;
ulna_cpu_matcher ulna_cpu_match_layout;
ulna_cpu_matcher ulna_cpu_match_space_batch;
ulna_cpu_matcher ulna_cpu_match_pad;
ulna_cpu_matcher ulna_cpu_match_resize;
ulna_cpu_matcher ulna_cpu_match_gather;
ulna_cpu_matcher ulna_cpu_match_gather_list;
ulna_cpu_matcher ulna_cpu_match_scatter;
ulna_cpu_matcher ulna_cpu_match_one_hot;
ulna_cpu_matcher ulna_cpu_match_nonzero;
ulna_cpu_matcher ulna_cpu_match_reverse_sequence;
ulna_cpu_matcher ulna_cpu_match_top_k;
ulna_cpu_matcher ulna_cpu_match_unique;
ulna_cpu_matcher ulna_cpu_match_forest;
ulna_cpu_matcher ulna_cpu_match_suppression;
ulna_cpu_matcher ulna_cpu_match_post_process;
/* For a GATHER of rows that each have their own scale. */
ulna_cpu_matcher ulna_cpu_match_embedding;

#endif
