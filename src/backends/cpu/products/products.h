/* The steps that are built on matrix products. */
#ifndef ULNA_CPU_PRODUCTS_PRODUCTS_H
#define ULNA_CPU_PRODUCTS_PRODUCTS_H

#include "backends/cpu/step.h"

ulna_cpu_matcher ulna_cpu_match_product;

#endif
