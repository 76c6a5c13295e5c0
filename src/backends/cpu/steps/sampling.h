/* The steps that interpolate with any number of taps. */
#ifndef ULNA_CPU_STEPS_SAMPLING_H
#define ULNA_CPU_STEPS_SAMPLING_H

#include "backends/cpu/step.h"

/* For the nodes that ulna_cpu_match_resize() has no quicker way for. */
ulna_cpu_matcher ulna_cpu_match_separable_resize;
ulna_cpu_matcher ulna_cpu_match_grid_sample;
ulna_cpu_matcher ulna_cpu_match_roi_align;
ulna_cpu_matcher ulna_cpu_match_read_frame;

#endif
