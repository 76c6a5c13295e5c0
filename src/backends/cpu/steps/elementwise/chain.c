#include "backends/cpu/steps/elementwise/chain.h"

#include <string.h>

#include "backends/cpu/steps/elementwise/tabulate.h"
#include "backends/cpu/subnormals.h"

enum {
    MIN_FORMULA_ROW = 16 /* below this, a program is quicker than a formula, since it joins rows */
};

/* Rough cycles for each element, which decide how many threads a chain is worth. */
#define SHIFT_CYCLES 0.1 /* of a table that only adds a constant */
#define INT8_CYCLES 0.4  /* of any other table, or a formula */

static bool can_run(const void *compiler, const ulna_node *node) {
    return ulna_cpu_is_uncovered(compiler, node) && ulna_program_can_run(node);
}

ulna_chain_rules ulna_cpu_chain_rules(const ulna_cpu_compiler *compiler) {
    return (ulna_chain_rules){.context = compiler,
                              .max_nodes = ULNA_CHAIN_NODES,
                              .max_inputs = ULNA_CHAIN_INPUTS,
                              .can_run = can_run};
}

/* 32-bit NEON flushes subnormals in any mode, so it cannot run a chain that brings some in. */
static ulna_kernel_set kernels_for(const ulna_chain *chain, const ulna_cpu *cpu) {
    for (size_t i = 0; ULNA_VECTORS_ALWAYS_FLUSH && i < chain->node_count; i++)
        if (ulna_adds_subnormals(chain->nodes[i]))
            return ulna_kernels_for(0);
    return cpu->kernels;
}

void ulna_compile_chain(const ulna_chain *chain, const ulna_cpu *cpu,
                        ulna_compiled_chain *compiled) {
    compiled->int8_kernels = cpu->kernels.elementwise_int8;
    compiled->inputs[0] = ulna_tabulate_chain(chain, &compiled->table);
    compiled->input_count = 1;
    compiled->has_table = compiled->inputs[0] != NULL;
    compiled->has_formula =
        !compiled->has_table && ulna_formula_of_chain(chain, &compiled->formula);
    compiled->first_operand =
        compiled->has_formula ? ulna_chain_index(chain, chain->nodes[0]->inputs[0]) : 0;
    if (compiled->has_table)
        return;
    memcpy(compiled->inputs, chain->inputs, sizeof chain->inputs);
    compiled->input_count = chain->input_count;
    const ulna_kernel_set kernels = kernels_for(chain, cpu);
    ulna_translate_chain(chain, &kernels, &compiled->program);
    ulna_try_program_in_f16(chain, &compiled->program, &kernels, cpu->fast_math);
}

ulna_chain_job ulna_chain_job_for(const ulna_compiled_chain *chain, const ulna_nest *nest,
                                  ulna_value *const *inputs, const ulna_value *output,
                                  void *scratch) {
    const ulna_nest_axis *row = &nest->axes[0];
    bool uses_formula =
        chain->has_formula && row->length >= MIN_FORMULA_ROW && row->strides[0] && row->strides[1];
    return (ulna_chain_job){chain, !chain->has_table && !uses_formula,
                            ulna_nest_operands_of(nest, inputs, output, scratch)};
}

static void run_on_8bit(const ulna_compiled_chain *chain, const ulna_nest_operands *o,
                        int64_t position, int64_t end) {
    const int output = (int)chain->input_count, first = chain->first_operand, second = 1 - first;
    for (ulna_nest_block block; position < end; position += block.count * block.length) {
        ulna_nest_block_at(o->nest, position, end - position, &block);
        ulna_even_rows y = ulna_nest_rows(o->nest, &block, output, o->data[output]);
        ulna_even_rows a = ulna_nest_rows(o->nest, &block, first, o->data[first]);
        if (chain->has_table)
            chain->int8_kernels->look_up(&chain->table, y, a, block.count, block.length);
        else
            chain->int8_kernels->combine(&chain->formula, y, a,
                                         ulna_nest_rows(o->nest, &block, second, o->data[second]),
                                         block.count, block.length);
    }
}

void ulna_run_chain_range(const ulna_chain_job *job, int64_t first, int64_t end, size_t thread) {
    if (job->uses_program)
        ulna_run_program_range(&job->chain->program, &job->operands, first, end, thread);
    else
        run_on_8bit(job->chain, &job->operands, first, end);
}

static void run_range(void *job, int64_t first, int64_t end, ulna_cpu_thread thread) {
    ulna_run_chain_range(job, first, end, thread.index);
}

void ulna_run_chain(const ulna_step_call *call, ulna_chain_job *job) {
    const ulna_compiled_chain *chain = job->chain;
    double cycles = job->uses_program                           ? chain->program.cycles
                    : chain->has_table && chain->table.is_shift ? SHIFT_CYCLES
                                                                : INT8_CYCLES;
    ulna_nest_run(call, job->operands.nest, cycles, run_range, job);
}
