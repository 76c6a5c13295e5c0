#include "tools/tolerances.h"

#include <math.h>

#include "graph/match.h"
#include "ops/support/magnitudes.h"

/* Of a tensor's largest value, for each convolution or matmul that rounds its input to 8 bits. */
#define DYNAMIC_RANGE_SHARE (1.0 / 255)
/* For float tensors in which all has cancelled, so that a share of them is nothing. */
#define FLOAT_NOISE 1e-6

bool ulna_tolerances_init(ulna_tolerances *tolerances, const ulna_graph *graph, double share,
                          bool may_use_16_bits, ulna_arena *arena) {
    size_t count = graph->tensor_count;
    *tolerances = (ulna_tolerances){.share = share,
                                    .may_use_16_bits = may_use_16_bits,
                                    .is_corrected = ULNA_NEW(arena, bool, count),
                                    .last_search = ULNA_NEW(arena, size_t, count),
                                    .pending = ULNA_NEW(arena, const ulna_node *, count)};
    return tolerances->is_corrected && tolerances->last_search && tolerances->pending;
}

static double largest_scale(const ulna_quant *quant) {
    double lsb = 0;
    for (int64_t i = 0; i < quant->count; i++)
        lsb = fmax(lsb, fabsf(quant->scales[i]));
    return lsb;
}

static bool rounds_its_input(const ulna_node *node) {
    return ulna_is_conv_or_matmul(node) && ulna_dynamic_range_of(node) != ULNA_DYNAMIC_NONE;
}

static bool makes_integers_of_floats(const ulna_node *node) {
    return ulna_is_conversion(node) && ulna_type_is_float(node->inputs[0]->type);
}

/* How much a node may enlarge an error in one element of its input, as far as is known. */
static double gain_of(const ulna_node *node) {
    const bool has_weights = ulna_is_conv_or_matmul(node) && node->inputs[1]->is_constant;
    return has_weights ? fmax(ulna_magnitudes_of(node->inputs[1]).largest, 1) : 1;
}

/* The error that roundings inside a fused step may add. */
typedef struct hidden_error {
    double absolute;
    double relative;
} hidden_error;

/* Walks back from `result` to the tensors that were corrected. Each quantized tensor on the way may
 * be 1 LSB off, and its reader's largest weight multiplies that. It is worth one of the result's
 * LSBs, or several if it is larger. */
static hidden_error find_hidden_roundings(ulna_tolerances *a, const ulna_tensor *result,
                                          double lsb) {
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
            double own_lsb =
                input->quant.count > 0 ? largest_scale(&input->quant) * gain_of(node) : 0;
            hidden.absolute += lsb > 0 ? ceil(own_lsb / lsb) * lsb : own_lsb;
            hidden.relative += ulna_is_16_bit_float(input) ? ulna_type_tolerance(input->type) : 0;
        }
    }
    return hidden;
}

ulna_tolerance ulna_tolerance_for(ulna_tolerances *tolerances, const ulna_tensor *original,
                                  const ulna_value *actual) {
    double lsb = largest_scale(&actual->quant), share = ulna_type_tolerance(actual->type);
    if (lsb > 0)
        return (ulna_tolerance){
            .lsbs = 1, .margin = find_hidden_roundings(tolerances, original, lsb).absolute};
    if (share == 0) {
        /* Plain integers are exact, unless they were quantized with scales that are operands. */
        bool is_byte = actual->type == ULNA_INT8 || actual->type == ULNA_UINT8;
        return (ulna_tolerance){.margin = is_byte && makes_integers_of_floats(original->producer)};
    }
    hidden_error hidden = find_hidden_roundings(tolerances, original, 0);
    if (tolerances->share > 0)
        return (ulna_tolerance){.share = tolerances->share, .margin = hidden.absolute};
    if (tolerances->may_use_16_bits)
        share = ulna_type_tolerance(ULNA_BFLOAT16);
    return (ulna_tolerance){.share = share + hidden.relative,
                            .margin = hidden.absolute + FLOAT_NOISE};
}
