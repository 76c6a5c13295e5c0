/* The steps of recurrent layers with constant weights. */
#ifndef ULNA_CPU_RECURRENT_RECURRENT_H
#define ULNA_CPU_RECURRENT_RECURRENT_H

#include "backends/cpu/step.h"

ulna_cpu_matcher ulna_cpu_match_recurrent;
ulna_cpu_matcher ulna_cpu_match_integer_lstm;

#endif
