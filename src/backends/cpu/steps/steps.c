#include "backends/cpu/steps/steps.h"

#include <string.h>

#include "backends/cpu/matrices/matrices.h"
#include "backends/cpu/recurrent/recurrent.h"
#include "backends/cpu/rescaling.h"

ulna_status ulna_cpu_match_step(ulna_cpu_compiler *compiler, const ulna_node *node) {
    switch (node->op) {
    case ULNA_OP_ATTENTION:
        return ulna_cpu_match_attention(compiler, node);
    case ULNA_OP_MATMUL:
        return ulna_cpu_match_matmul(compiler, node);
    case ULNA_OP_RECURRENT:
        return ulna_cpu_match_recurrent(compiler, node);
    case ULNA_OP_INTEGER_LSTM:
        return ulna_cpu_match_integer_lstm(compiler, node);
    case ULNA_OP_REDUCE:
        return ulna_cpu_match_reduce(compiler, node);
    case ULNA_OP_POOL:
        return ulna_cpu_match_pool(compiler, node);
    case ULNA_OP_SOFTMAX:
        return ulna_cpu_match_softmax(compiler, node);
    case ULNA_OP_NORMALIZE:
        return ulna_cpu_match_normalize(compiler, node);
    case ULNA_OP_ARG_REDUCE:
        return ulna_cpu_match_arg_reduce(compiler, node);
    case ULNA_OP_LOCAL_RESPONSE_NORM:
        return ulna_cpu_match_local_response(compiler, node);
    case ULNA_OP_DFT:
        return ulna_cpu_match_dft(compiler, node);
    case ULNA_OP_MAGNITUDE:
        return ulna_cpu_match_magnitude(compiler, node);
    case ULNA_OP_CONCAT:
        ULNA_TRY(ulna_cpu_match_stack(compiler, node));
        return ulna_cpu_is_open(compiler, node) ? ulna_cpu_match_layout(compiler, node) : ULNA_OK;
    case ULNA_OP_PAD:
        return ulna_cpu_match_pad(compiler, node);
    case ULNA_OP_RESIZE:
        return ulna_cpu_match_resize(compiler, node);
    case ULNA_OP_RESCALE:
        return ulna_cpu_match_rescale(compiler, node);
    case ULNA_OP_GATHER:
        return ulna_cpu_match_gather(compiler, node);
    default:
        return ulna_cpu_match_layout(compiler, node);
    }
}

ulna_status ulna_cpu_add_node_step(ulna_cpu_compiler *compiler, const ulna_node *node,
                                   ulna_step_desc step, const void *compiled, size_t size) {
    void *copy = ulna_cpu_allocate(compiler, size);
    if (!copy)
        return ulna_out_of_memory(compiler->error);
    step.compiled = memcpy(copy, compiled, size);
    step.nodes = &node;
    step.node_count = 1;
    step.inputs = (const ulna_tensor *const *)node->inputs;
    step.input_count = node->input_count;
    step.outputs = (const ulna_tensor *const *)node->outputs;
    step.output_count = node->output_count;
    return ulna_cpu_add_step(compiler, &step);
}

void ulna_cpu_ask_scratch(ulna_step_call *call, int64_t size) {
    call->scratch_size = call->thread_count * (size_t)ulna_round_up(size, ULNA_ALIGNMENT);
}
