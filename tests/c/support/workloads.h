/* A small graph for each operation in the kernel list, which spends its time in that kernel. The
 * tests compare it with the reference, and bench/kernels.c times it. */
#ifndef ULNA_TESTS_SUPPORT_WORKLOADS_H
#define ULNA_TESTS_SUPPORT_WORKLOADS_H

#include "backends/cpu/kernel_list.h"
#include "support/runs.h"

typedef struct workload {
    ulna_graph *graph; /* for the caller to release */
    run_setup setup;   /* with the steps that the graph must compile to */
    /* In one run, or 0 if the kernel only streams through memory. */
    double multiply_adds;
    ulna_gemm_type type; /* of those multiply-adds */
} workload;

/* Fails the running test if the variant's operation has no workload. */
workload new_workload(const ulna_kernel_variant *variant);

/* Sets ULNA_ISA to the variant's instruction set, and gives the kernels that are then chosen.
 * False if this machine lacks a feature that the variant needs. */
bool use_variant(const ulna_kernel_variant *variant, ulna_kernel_set *kernels);

#endif
