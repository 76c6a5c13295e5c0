#include "backends/cpu/gemm/epilogue_chain.h"

#include <string.h>

#include "backends/cpu/codings.h"
#include "backends/cpu/steps/elementwise/chain.h"
#include "base/float_mode.h"
#include "graph/graph.h"

enum {
    /* A result that fits the first cache is still there when the kernel ends, and one pass over it
     * costs less than one for each task. */
    MAX_UNTILED_SIZE = 16 << 10
};

struct ulna_epilogue_chain {
    ulna_compiled_chain compiled;
    size_t slots[ULNA_CHAIN_INPUTS]; /* of its inputs after the first, among the step's */
};

struct ulna_epilogue_job {
    ulna_value result; /* of the kernel */
    bool is_tiled;
    ulna_nest nest;
    ulna_chain_job job;
};

/* Compiling */

typedef struct ulna_deferred_step {
    ulna_step_desc desc; /* whose nodes and inputs are the next two, with room for the epilogue's */
    const ulna_node **nodes;
    const ulna_tensor **inputs;
    const ulna_tensor *result, *whole_from;
    ulna_epilogue_chains *chains;
    struct ulna_deferred_step *next;
} deferred_step;

/* Appends the chain's operands to the step's, unless they are there from `first_shared` on. */
static ulna_status compile_chain(const ulna_cpu_compiler *compiler, const ulna_chain *chain,
                                 deferred_step *step, size_t first_shared,
                                 const ulna_epilogue_chain **compiled) {
    if (chain->node_count == 0)
        return ULNA_OK;
    ulna_epilogue_chain *made = ulna_cpu_allocate(compiler, sizeof *made);
    if (!made)
        return ulna_out_of_memory(compiler->error);
    ulna_compile_chain(chain, compiler->cpu, &made->compiled);
    for (size_t i = 1; i < made->compiled.input_count; i++) {
        size_t slot = first_shared;
        while (slot < step->desc.input_count && step->inputs[slot] != made->compiled.inputs[i])
            slot++;
        if (slot == step->desc.input_count)
            step->inputs[step->desc.input_count++] = made->compiled.inputs[i];
        made->slots[i] = slot;
    }
    *compiled = made;
    return ULNA_OK;
}

static bool is_deferred(const void *context, const ulna_node *node) {
    const ulna_cpu_compiler *compiler = context;
    return compiler->is_deferred && compiler->is_deferred[node->id];
}

/* It leaves room for `spare` more nodes, each with an operand of its own. */
static ulna_chain match(const ulna_cpu_compiler *compiler, const ulna_tensor *result,
                        size_t spare) {
    ulna_chain_rules rules = ulna_cpu_chain_rules(compiler);
    rules.max_nodes -= spare;
    rules.max_inputs -= spare;
    rules.awaits_epilogue = is_deferred;
    return ulna_match_epilogue(&rules, result);
}

/* If `rest` reads a fast path's residual too, that is listed twice, which keeps the kernel from
 * storing over it. */
static ulna_status add_step(ulna_cpu_compiler *compiler, deferred_step *step) {
    size_t fast_nodes = 0;
    for (const ulna_tensor *t = step->whole_from; t && t != step->result; fast_nodes++)
        t = ulna_tensor_sole_user(t)->outputs[0];
    const ulna_chain rest = match(compiler, step->result, fast_nodes);
    const size_t own_nodes = step->desc.node_count;
    for (size_t i = 0; i < own_nodes; i++)
        compiler->is_deferred[step->nodes[i]->id] = false;
    for (size_t i = 0; i < rest.node_count; i++)
        step->nodes[step->desc.node_count++] = rest.nodes[i];
    ULNA_TRY(compile_chain(compiler, &rest, step, step->desc.input_count, &step->chains->rest));
    if (step->whole_from) {
        const ulna_chain whole = ulna_chain_of(
            step->whole_from, step->nodes + own_nodes - fast_nodes, fast_nodes + rest.node_count);
        ULNA_TRY(compile_chain(compiler, &whole, step, 0, &step->chains->whole));
    }
    const ulna_tensor *output = ulna_chain_result(&rest);
    step->desc.outputs = &output;
    return ulna_cpu_add_step(compiler, &step->desc);
}

ulna_status ulna_add_step_with_epilogue(ulna_cpu_compiler *compiler, const ulna_step_desc *desc,
                                        const ulna_tensor *whole_from,
                                        ulna_epilogue_chains *chains) {
    const ulna_tensor *result = desc->outputs[0];
    if (!whole_from && match(compiler, result, 0).node_count == 0)
        return ulna_cpu_add_step(compiler, desc);
    ulna_arena *arena = &compiler->arena;
    if (!compiler->is_deferred)
        compiler->is_deferred = ULNA_NEW(arena, bool, result->graph->next_node_id);
    deferred_step *step = ULNA_NEW(arena, deferred_step, 1);
    const ulna_node **nodes =
        ULNA_NEW(arena, const ulna_node *, desc->node_count + ULNA_CHAIN_NODES);
    const ulna_tensor **inputs =
        ULNA_NEW(arena, const ulna_tensor *, desc->input_count + ULNA_CHAIN_INPUTS);
    const char *kernel = ulna_arena_text(arena, desc->kernel, strlen(desc->kernel));
    if (!compiler->is_deferred || !step || !nodes || !inputs || !kernel)
        return ulna_out_of_memory(compiler->error);
    *step = (deferred_step){*desc, nodes, inputs, result, whole_from, chains, compiler->deferred};
    step->desc.kernel = kernel;
    step->desc.nodes = memcpy(nodes, desc->nodes, desc->node_count * sizeof(void *));
    step->desc.inputs = memcpy(inputs, desc->inputs, desc->input_count * sizeof(void *));
    for (size_t i = 0; i < desc->node_count; i++)
        compiler->is_deferred[nodes[i]->id] = true;
    compiler->deferred = step;
    return ULNA_OK;
}

/* The last goes first. A node that joins two GEMMs then goes to the later one, and neither has to
 * run later than it would alone. */
ulna_status ulna_add_deferred_steps(ulna_cpu_compiler *compiler) {
    for (; compiler->deferred; compiler->deferred = compiler->deferred->next)
        ULNA_TRY(add_step(compiler, compiler->deferred));
    return ULNA_OK;
}

/* Running */

static const ulna_value *result_of(const ulna_epilogue_chain *chain, const ulna_step_call *call) {
    return ulna_value_in(call, chain->compiled.inputs[0]);
}

/* A dynamic dimension of the result may turn out to be 1, and be broadcast. */
static bool keeps_shape(const ulna_epilogue_chain *chain, const ulna_step_call *call) {
    return ulna_shape_equal(&result_of(chain, call)->shape, &call->outputs[0]->shape);
}

bool ulna_epilogue_is_in_place(const ulna_epilogue_chain *chain, const ulna_step_call *call) {
    return keeps_shape(chain, call) && ulna_element_size(result_of(chain, call)->type) ==
                                           ulna_element_size(call->outputs[0]->type);
}

static int64_t aligned(size_t size) {
    return ulna_round_up((int64_t)size, ULNA_ALIGNMENT);
}

/* The scratch holds the job, the program's tiles and perhaps the kernel's results, in that order.
 */
static int64_t results_offset(const ulna_epilogue_chain *chain, const ulna_step_call *call) {
    const ulna_compiled_chain *compiled = &chain->compiled;
    /* The kernel has not chosen its threads yet, so each of the session's gets these few tiles. */
    const int64_t tiles_size =
        compiled->has_table ? 0 : ulna_program_scratch_size(&compiled->program);
    return aligned(sizeof(ulna_epilogue_job)) + aligned(call->thread_count * (size_t)tiles_size);
}

int64_t ulna_epilogue_scratch_size(const ulna_epilogue_chain *chain, const ulna_step_call *call) {
    if (!chain)
        return 0;
    return results_offset(chain, call) +
           (ulna_epilogue_is_in_place(chain, call) ? 0 : aligned(result_of(chain, call)->size));
}

const ulna_value *ulna_epilogue_begin(const ulna_epilogue_chain *chain, const ulna_step_call *call,
                                      ulna_epilogue_job *scratch) {
    const ulna_value *y = call->outputs[0];
    const bool is_in_place = ulna_epilogue_is_in_place(chain, call);
    ulna_value *result = &scratch->result, *inputs[ULNA_CHAIN_INPUTS] = {result};
    *result = *result_of(chain, call);
    result->data = is_in_place ? y->data : (char *)scratch + results_offset(chain, call);
    result->row_stride = is_in_place ? y->row_stride : 0;
    for (size_t i = 1; i < chain->compiled.input_count; i++)
        inputs[i] = call->inputs[chain->slots[i]];

    scratch->is_tiled = keeps_shape(chain, call) && result->size > MAX_UNTILED_SIZE;
    ulna_nest_broadcast(&scratch->nest, inputs, chain->compiled.input_count, y);
    scratch->job = ulna_chain_job_for(&chain->compiled, &scratch->nest, inputs, y,
                                      (char *)scratch + aligned(sizeof *scratch));
    return result;
}

/* Describes as many pixels from `pixel` on as lie evenly apart in every operand, up to `count`, by
 * a nest of two axes. The nest of the whole has rows of one pixel or more. */
static void select_pixels(const ulna_nest_operands *whole, const ulna_result_tile *tile,
                          int64_t pixel, int64_t count, ulna_nest *nest, void **data) {
    const ulna_nest_axis *axes = whole->nest->axes;
    const int64_t length = tile->row_length;
    ulna_nest_block block;
    ulna_nest_block_at(whole->nest, pixel * length, ((count - 1) * tile->pixel_stride + 1) * length,
                       &block);
    const bool rows_are_pixels = axes[0].length == length;
    nest->axes[0].length = tile->columns;
    nest->axes[1].length =
        ulna_divide_up(rows_are_pixels ? block.count : block.length / length, tile->pixel_stride);
    nest->count = nest->axes[0].length * nest->axes[1].length;
    for (int i = 0; i < nest->operand_count; i++) {
        const int64_t element = axes[0].strides[i];
        nest->axes[0].strides[i] = element;
        nest->axes[1].strides[i] =
            tile->pixel_stride * (rows_are_pixels ? axes[1].strides[i] : length * element);
        data[i] = (char *)whole->data[i] + block.offsets[i] + tile->first_column * element;
    }
}

static void run_line(const ulna_epilogue_job *job, const ulna_result_tile *tile, int64_t first,
                     size_t thread) {
    ulna_chain_job part = job->job;
    if (tile->columns == tile->row_length && tile->pixel_stride == 1) {
        ulna_run_chain_range(&part, first * tile->columns, (first + tile->width) * tile->columns,
                             thread);
        return;
    }
    ulna_nest nest = {.rank = 2, .operand_count = job->nest.operand_count};
    part.operands.nest = &nest;
    for (int64_t done = 0; done < tile->width; done += nest.axes[1].length) {
        select_pixels(&job->job.operands, tile, first + done * tile->pixel_stride,
                      tile->width - done, &nest, part.operands.data);
        ulna_run_chain_range(&part, 0, nest.count, thread);
    }
}

void ulna_epilogue_run_tile(const ulna_epilogue_job *job, ulna_result_tile tile, size_t thread) {
    if (!job->is_tiled || tile.columns <= 0)
        return;
    if (tile.line_stride == tile.width * tile.pixel_stride) {
        tile.width *= tile.height;
        tile.height = 1;
    }
    /* A GEMM's task flushes subnormals, which elementwise operations must not. */
    ulna_float_mode flushing = ulna_float_mode_enter();
    for (int64_t line = 0; line < tile.height; line++)
        run_line(job, &tile, tile.first + line * tile.line_stride, thread);
    ulna_float_mode_restore(flushing);
}

void ulna_epilogue_end(ulna_epilogue_job *job, const ulna_step_call *call) {
    if (!job->is_tiled)
        ulna_run_chain(call, &job->job);
}
