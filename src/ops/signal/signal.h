/* What the operators on spectra share. */
#ifndef ULNA_OPS_SIGNAL_SIGNAL_H
#define ULNA_OPS_SIGNAL_SIGNAL_H

#include "graph/op.h"

extern const ulna_op_def ulna_dft_op;
extern const ulna_op_def ulna_magnitude_op;

/* The check of an operator that computes from floats. */
ulna_status ulna_check_signal(const ulna_node *node, ulna_error *error);

#endif
