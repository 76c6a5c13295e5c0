/* Compiling and running a chain of elementwise operations, as a step or as an epilogue. It runs by
 * a lookup table, by a formula on 8-bit values, or else as a program. */
#ifndef ULNA_CPU_STEPS_ELEMENTWISE_CHAIN_H
#define ULNA_CPU_STEPS_ELEMENTWISE_CHAIN_H

#include "backends/cpu/kernels/elementwise_int8.h"
#include "backends/cpu/steps/elementwise/program.h"

/* What this back end tells the matcher in graph/chain.h. */
ulna_chain_rules ulna_cpu_chain_rules(const ulna_cpu_compiler *compiler);

typedef struct ulna_compiled_chain {
    /* The inputs that a run reads. A table has taken in the chain's constants. */
    const ulna_tensor *inputs[ULNA_CHAIN_INPUTS];
    size_t input_count;
    const ulna_elementwise_int8_kernels *int8_kernels;
    bool has_table, has_formula;
    ulna_binary_formula formula;
    int first_operand; /* the input that is the formula's first operand; the other is its second */
    union {
        ulna_lookup_table table;
        ulna_tile_program program;
    };
} ulna_compiled_chain;

void ulna_compile_chain(const ulna_chain *chain, const ulna_cpu *cpu,
                        ulna_compiled_chain *compiled);

/* A chain with the operands of one run. */
typedef struct ulna_chain_job {
    const ulna_compiled_chain *chain;
    bool uses_program;
    ulna_nest_operands operands;
} ulna_chain_job;

/* `nest` comes from ulna_nest_broadcast(). */
ulna_chain_job ulna_chain_job_for(const ulna_compiled_chain *chain, const ulna_nest *nest,
                                  ulna_value *const *inputs, const ulna_value *output,
                                  void *scratch);
/* Runs all of it, on as many threads as it is worth. */
void ulna_run_chain(const ulna_step_call *call, ulna_chain_job *job);
/* Runs the positions [first, end) of its nest on the calling thread. */
void ulna_run_chain_range(const ulna_chain_job *job, int64_t first, int64_t end, size_t thread);

#endif
