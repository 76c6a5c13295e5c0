/* The step that runs a chain: by a table, by a formula on bytes, or by a program. */
#include "backends/cpu/codings.h"
#include "backends/cpu/steps/elementwise/program.h"
#include "backends/cpu/steps/elementwise/tabulate.h"
#include "backends/cpu/steps/steps.h"
#include "backends/cpu/subnormals.h"

enum {
    SHORT_ROW = 16 /* below this, a program is quicker than a formula, since it joins rows */
};

typedef struct elementwise {
    const ulna_elementwise_int8_kernels *bytes;
    bool has_table, has_formula;
    ulna_binary_formula formula;
    union {
        ulna_lookup_table table;
        ulna_tile_program program;
    };
} elementwise;

static ulna_status reshape(ulna_step_call *call) {
    const elementwise *e = call->compiled;
    const ulna_value *y = call->outputs[0];
    for (size_t i = 0; i < call->input_count; i++)
        if (call->inputs[i]->size == y->size &&
            ulna_element_size(call->inputs[i]->type) == ulna_element_size(y->type))
            call->host->suggest_in_place(call, y, call->inputs[i]);
    if (!e->has_table)
        call->scratch_size = ulna_program_scratch_size(&e->program, call);
    return ULNA_OK;
}

static void schedule(ulna_step_call *call) {
    ulna_nest_broadcast(call->state, call->inputs, call->input_count, call->outputs[0]);
}

static void run_on_8bit(void *context, int64_t position, int64_t end, size_t thread) {
    (void)thread;
    const ulna_step_call *call = context;
    const elementwise *e = call->compiled;
    const ulna_nest *nest = call->state;
    for (ulna_nest_block block; position < end; position += block.count * block.length) {
        ulna_nest_block_at(nest, position, end - position, &block);
        ulna_even_rows y =
            ulna_nest_rows(nest, &block, (int)call->input_count, call->outputs[0]->data);
        ulna_even_rows a = ulna_nest_rows(nest, &block, 0, call->inputs[0]->data);
        if (e->has_table)
            e->bytes->look_up(&e->table, y, a, block.count, block.length);
        else
            e->bytes->combine(&e->formula, y, a,
                              ulna_nest_rows(nest, &block, 1, call->inputs[1]->data), block.count,
                              block.length);
    }
}

static ulna_status run(ulna_step_call *call) {
    const elementwise *e = call->compiled;
    const ulna_nest *nest = call->state;
    const ulna_nest_axis *row = &nest->axes[0];
    if (e->has_table)
        ulna_nest_run(call, nest, e->table.is_shift ? 0.1 : 0.4, run_on_8bit, call);
    else if (e->has_formula && row->length >= SHORT_ROW && row->strides[0] && row->strides[1])
        ulna_nest_run(call, nest, 0.4, run_on_8bit, call);
    else
        ulna_run_program(call, &e->program, nest, call->inputs, call->outputs[0]);
    return ULNA_OK;
}

/* 32-bit NEON flushes subnormals in any mode, so it cannot run a chain that brings some in. */
static ulna_kernel_set kernels_for(const ulna_chain *chain, const ulna_cpu *cpu) {
    for (size_t i = 0; ULNA_VECTORS_ALWAYS_FLUSH && i < chain->node_count; i++)
        if (ulna_adds_subnormals(chain->nodes[i]))
            return ulna_kernels_for(0);
    return cpu->kernels;
}

static ulna_status add_chain(ulna_cpu_compiler *compiler, const ulna_chain *chain) {
    elementwise *e = ulna_cpu_allocate(compiler, sizeof *e);
    if (!e)
        return ulna_out_of_memory(compiler->error);
    e->bytes = compiler->cpu->kernels.elementwise_int8;
    const ulna_tensor *y = ulna_chain_result(chain);
    const ulna_tensor *index = ulna_tabulate_chain(chain, &e->table);
    e->has_table = index != NULL;
    if (!e->has_table) {
        e->has_formula = ulna_formula_of_chain(chain, &e->formula);
        const ulna_kernel_set kernels = kernels_for(chain, compiler->cpu);
        ulna_translate_chain(chain, &kernels, &e->program);
    }
    return ulna_cpu_add_step(compiler, &(ulna_step_desc){
                                           .kernel = e->has_table     ? "lookup"
                                                     : e->has_formula ? "elementwise_8bit"
                                                                      : "elementwise",
                                           .nodes = chain->nodes,
                                           .node_count = chain->node_count,
                                           .inputs = e->has_table ? &index : chain->inputs,
                                           .input_count = e->has_table ? 1 : chain->input_count,
                                           .outputs = &y,
                                           .output_count = 1,
                                           .strided_inputs = UINT32_MAX,
                                           .strided_outputs = 1,
                                           .compiled = e,
                                           .state_size = sizeof(ulna_nest),
                                           .reshape = reshape,
                                           .fill_table = schedule,
                                           .run = run,
                                       });
}

ulna_status ulna_cpu_match_elementwise(ulna_cpu_compiler *compiler, const ulna_node *node) {
    while (ulna_cpu_is_uncovered(compiler, node) && ulna_program_can_run(node)) {
        ulna_chain chain = ulna_find_chain(compiler, node);
        ULNA_TRY(add_chain(compiler, &chain));
    }
    return ULNA_OK;
}
