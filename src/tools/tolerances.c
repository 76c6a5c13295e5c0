#include "tools/tolerances.h"

#include <math.h>

#include "graph/match.h"

/* Of a tensor's largest value, for each product that rounds its input to 8 bits. */
#define DYNAMIC_RANGE_SHARE (1.0 / 255)
/* For float tensors in which all has cancelled, so that a share of them is nothing. */
#define FLOAT_NOISE 1e-6

bool ulna_tolerances_init(ulna_tolerances *tolerances, const ulna_graph *graph,
                          const ulna_verify_options *options, ulna_arena *arena) {
    size_t count = graph->tensor_count;
    *tolerances = (ulna_tolerances){.options = options,
                                    .is_corrected = ULNA_NEW(arena, bool, count),
                                    .last_search = ULNA_NEW(arena, size_t, count),
                                    .pending = ULNA_NEW(arena, const ulna_node *, count)};
    return tolerances->is_corrected && tolerances->last_search && tolerances->pending;
}

static double largest_scale(const ulna_quant *quant) {
    double step = 0;
    for (int64_t i = 0; i < quant->count; i++)
        step = fmax(step, fabsf(quant->scales[i]));
    return step;
}

static bool rounds_its_input(const ulna_node *node) {
    return ulna_is_conv_or_matmul(node) && ulna_dynamic_range_of(node) != ULNA_DYNAMIC_NONE;
}

static bool makes_integers_of_floats(const ulna_node *node) {
    return node && (node->op == ULNA_OP_CONVERT || node->op == ULNA_OP_CAST) &&
           ulna_type_is_float(node->inputs[0]->type);
}

/* The error that roundings inside a fused step may add. */
typedef struct hidden_error {
    double absolute;
    double relative;
} hidden_error;

/* Walks back from `result` to the tensors that were corrected. Each quantised tensor on the way may
 * be a step off. That is worth one of the result's steps, or several if its own is larger. */
static hidden_error find_hidden_roundings(ulna_tolerances *a, const ulna_tensor *result,
                                          double step) {
    hidden_error hidden = {0};
    size_t search = ++a->search_count, count = 0;
    if (result->producer)
        a->pending[count++] = result->producer;
    for (size_t next = 0; next < count; next++) {
        const ulna_node *node = a->pending[next];
        hidden.relative += rounds_its_input(node) ? DYNAMIC_RANGE_SHARE : 0;
        for (size_t i = 0; i < node->input_count; i++) {
            const ulna_tensor *input = node->inputs[i];
            if (!input || !input->producer || a->is_corrected[input->id] ||
                a->last_search[input->id] == search)
                continue;
            a->last_search[input->id] = search;
            a->pending[count++] = input->producer;
            if (ulna_is_data_movement(input->producer) || input->producer->op == ULNA_OP_BITCAST)
                continue;
            double own_lsb = largest_scale(&input->quant);
            hidden.absolute += step > 0 ? ceil(own_lsb / step) * step : own_lsb;
            hidden.relative += ulna_is_16_bit_float(input) ? ulna_type_tolerance(input->type) : 0;
        }
    }
    return hidden;
}

ulna_tolerance ulna_tolerance_for(ulna_tolerances *tolerances, const ulna_tensor *original,
                                  const ulna_value *actual) {
    double step = largest_scale(&actual->quant), share = ulna_type_tolerance(actual->type);
    if (step > 0)
        return (ulna_tolerance){
            .steps = 1, .margin = find_hidden_roundings(tolerances, original, step).absolute};
    if (share == 0) {
        /* Plain integers are exact, unless they were quantised with scales that are operands. */
        bool is_byte = actual->type == ULNA_INT8 || actual->type == ULNA_UINT8;
        return (ulna_tolerance){.margin = is_byte && makes_integers_of_floats(original->producer)};
    }
    const ulna_verify_options *options = tolerances->options;
    hidden_error hidden = find_hidden_roundings(tolerances, original, 0);
    if (options->share > 0)
        return (ulna_tolerance){.share = options->share, .margin = hidden.absolute};
    if (options->fast_math)
        share = ulna_type_tolerance(ULNA_BFLOAT16);
    return (ulna_tolerance){.share = share + hidden.relative,
                            .margin = hidden.absolute + FLOAT_NOISE};
}
