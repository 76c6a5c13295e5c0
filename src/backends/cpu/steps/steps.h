/* The steps that are not built on matrix products. */
#ifndef ULNA_CPU_STEPS_STEPS_H
#define ULNA_CPU_STEPS_STEPS_H

#include "backends/cpu/step.h"

ulna_cpu_matcher ulna_cpu_match_step;

#endif
