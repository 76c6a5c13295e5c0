/* Checking a node whose inputs' ranks are not all known, by guessing them. Passes and back ends
 * read its constants long before a run settles the ranks. */
#include "graph/static_call.h"

enum {
    RANKS_TRIED_APART = 2 /* with more open inputs than this, the guesses do not cover all cases */
};

static bool has_open_rank(const ulna_tensor *input) {
    return input && input->shape.rank == ULNA_UNKNOWN;
}

static size_t count_open_ranks(const ulna_node *node) {
    size_t count = 0;
    for (size_t i = 0; i < node->input_count; i++)
        count += has_open_rank(node->inputs[i]);
    return count;
}

/* Tries the shape rule with one rank for the first open input, and another for the rest. */
static bool suits_ranks(ulna_static_call *s, int first_rank, int later_rank) {
    const ulna_node *node = s->call.node;
    int rank = first_rank;
    for (size_t i = 0; i < node->input_count; i++) {
        if (has_open_rank(node->inputs[i])) {
            s->values[i].shape = ulna_dynamic_shape(rank);
            rank = later_rank;
        }
    }
    s->call.scratch_size = 0;
    bool suits = ulna_node_def(node)->infer(&s->call) == ULNA_OK;
    for (size_t i = 0; i < node->output_count; i++)
        s->call.outputs[i]->shape = (ulna_shape){.rank = ULNA_UNKNOWN};
    return suits;
}

static bool suits_some_ranks(ulna_static_call *s) {
    int most_later = count_open_ranks(s->call.node) > 1 ? ULNA_MAX_RANK : 0;
    for (int first = 0; first <= ULNA_MAX_RANK; first++)
        for (int later = 0; later <= most_later; later++)
            if (suits_ranks(s, first, later))
                return true;
    return false;
}

bool ulna_node_is_checked(const ulna_node *node) {
    if (count_open_ranks(node) <= RANKS_TRIED_APART || node->custom || ulna_node_has_effects(node))
        return true;
    ulna_static_call s;
    bool suits = ulna_static_call_begin(&s, node) == ULNA_OK && suits_some_ranks(&s);
    ulna_static_call_end(&s, ULNA_OK, NULL);
    return suits;
}

ulna_status ulna_check_dynamic_ranks(ulna_static_call *s) {
    const ulna_node *node = s->call.node;
    if (node->custom || count_open_ranks(node) > RANKS_TRIED_APART || suits_some_ranks(s))
        return ULNA_OK;
    return ulna_fail(&s->error, ULNA_ERROR_INVALID,
                     "its operands do not fit together, whatever ranks the open ones have");
}
