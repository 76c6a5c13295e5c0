/* Chains from 8-bit values to 8-bit values that need no program. */
#ifndef ULNA_CPU_STEPS_ELEMENTWISE_TABULATE_H
#define ULNA_CPU_STEPS_ELEMENTWISE_TABULATE_H

#include "backends/cpu/kernels/elementwise_int8.h"
#include "graph/chain.h"

/* If the chain is a function of one 8-bit tensor and of constants with one element, fills the table
 * from the reference kernels and gives that tensor. Otherwise gives NULL. */
const ulna_tensor *ulna_tabulate_chain(const ulna_chain *chain, ulna_lookup_table *table);
/* Requantizes from one 8-bit tensor to another. */
void ulna_tabulate_conversion(const ulna_tensor *from, const ulna_tensor *to,
                              ulna_lookup_table *table);

/* Is the chain a sum, difference or product of two 8-bit tensors, perhaps with a clamp? */
bool ulna_formula_of_chain(const ulna_chain *chain, ulna_binary_formula *formula);

#endif
