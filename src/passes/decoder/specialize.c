/* Gives an entry point the inputs that a generator would. */
#include <math.h>
#include <string.h>

#include "passes/decoder/stages.h"

typedef struct specializer {
    ulna_rewriter *r;
    const ulna_graph *graph;
    const ulna_signature *entry;
} specializer;

static const char *output_name(const specializer *s, size_t i) {
    const char *name = i < s->entry->output_count ? s->entry->output_names[i] : NULL;
    return name ? name : s->graph->outputs[i].name;
}

static const char *after_prefix(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static const char *input_name(const specializer *s, size_t i) {
    return ulna_name_of_input(s->graph, s->entry, i);
}

static ulna_input_role role_of(const specializer *s, size_t input) {
    return ulna_role_of_input(s->graph, s->entry, input);
}

/* Ports */

void ulna_add_token_inputs(ulna_builder *b, int64_t tokens) {
    const ulna_tensor_desc inputs[ULNA_DECODER_CONDITIONS] = {
        {sizeof inputs[0], .name = "tokens", .type = ULNA_INT32, .shape = {1, {tokens}}},
        {sizeof inputs[0], .name = "position", .type = ULNA_INT64},
        {sizeof inputs[0], .name = "first_wanted_row", .type = ULNA_INT64, .shape = {1, {1}}},
    };
    for (size_t i = 0; i < ULNA_COUNT_OF(inputs) && b->status == ULNA_OK; i++)
        b->status = ulna_graph_add_input(b->graph, &inputs[i], &(ulna_tensor *){NULL}, b->error);
}

void ulna_add_output(ulna_builder *b, ulna_tensor *tensor, const char *name) {
    if (b->status == ULNA_OK)
        b->status = ulna_graph_add_output(b->graph, tensor, name, b->error);
}

/* Arguments */

static int64_t count_tokens(const specializer *s) {
    for (size_t i = 0; i < s->graph->input_count; i++) {
        const ulna_shape *shape = &s->graph->inputs[i].tensor->shape;
        const ulna_input_role own = role_of(s, i);
        if ((own == ULNA_ROLE_TOKENS || own == ULNA_ROLE_POSITIONS) && shape->rank > 0 &&
            ulna_shape_last(shape) > 0)
            return ulna_shape_last(shape);
    }
    return ULNA_UNKNOWN;
}

/* Gives `x` leading axes of length 1, until it has the rank of `input`. */
static ulna_tensor *fit(ulna_builder *b, ulna_tensor *x, const ulna_tensor *input) {
    while (x && x->shape.rank < input->shape.rank)
        x = unsqueeze(b, x, 0);
    if (x && !ulna_shape_compatible(&x->shape, &input->shape))
        return ulna_build_fail(
            b, ULNA_ERROR_UNSUPPORTED, "input '%s' is %s, but one sequence has %s", b->name,
            ulna_shape_text(&input->shape).text, ulna_shape_text(&x->shape).text);
    return cast(b, x, input->type);
}

/* A mask has either a flag for each key, or a flag or a bias for each query and key. */
static ulna_tensor *build_mask(ulna_builder *b, const ulna_tensor *input) {
    ulna_tensor *tokens = shape_of(b, ulna_token_input(b, ULNA_DECODER_TOKENS));
    ulna_tensor *total = add(b, ulna_token_input(b, ULNA_DECODER_POSITION), tokens);
    const int64_t capacity = ulna_shape_last(&input->shape);
    if (input->shape.rank <= 2 && capacity == ULNA_UNKNOWN)
        return broadcast(b, number_like(b, input, 1), total);
    ulna_tensor *keys =
        integer_range(b, 0, capacity == ULNA_UNKNOWN ? total : integer(b, capacity));
    if (input->shape.rank <= 2)
        return less(b, keys, total);
    ulna_tensor *is_seen =
        binary(b, ULNA_BINARY_LESS_EQUAL, keys, unsqueeze(b, ulna_build_positions(b), 1));
    if (!ulna_is_float(input))
        return is_seen;
    return choose(b, is_seen, number_like(b, input, 0), number_like(b, input, -INFINITY));
}

static void build_argument(const specializer *s, const ulna_copier *c, size_t i) {
    ulna_builder *b = &s->r->b;
    const ulna_tensor *input = s->graph->inputs[i].tensor;
    ulna_tensor **argument = &c->copies[input->id];
    ulna_shape shape = input->shape;
    b->name = input_name(s, i);
    switch (role_of(s, i)) {
    case ULNA_ROLE_TOKENS:
        *argument = fit(b, ulna_token_input(b, ULNA_DECODER_TOKENS), input);
        break;
    case ULNA_ROLE_POSITIONS:
        *argument = fit(b,
                        shape.rank == 0 ? ulna_token_input(b, ULNA_DECODER_POSITION)
                                        : ulna_build_positions(b),
                        input);
        break;
    case ULNA_ROLE_MASK:
        *argument = fit(b, build_mask(b, input), input);
        break;
    case ULNA_ROLE_HAS_PAST:
        *argument = fit(b, ulna_build_scalar(b, ULNA_BOOL, true), input);
        break;
    case ULNA_ROLE_OTHER:
        if (shape.rank > 1 && shape.dims[0] == ULNA_UNKNOWN)
            shape.dims[0] = 1;
        ulna_copy_as_input(c, input, b->name, shape);
    }
}

static void copy_nodes(const specializer *s, const ulna_copier *c) {
    for (const ulna_node *node = s->graph->first_node; node; node = node->next) {
        if (s->r->b.status != ULNA_OK)
            return;
        ulna_copy_node(c, node);
        if (s->r->b.status != ULNA_OK)
            ulna_error_name_node(s->r->b.error, node);
    }
}

/* The output from which a merged encoder-decoder gets a past that never grows, or NULL. */
static const ulna_tensor *first_run_result(const specializer *s, size_t input) {
    const char *layer = after_prefix(input_name(s, input), "past_key_values.");
    for (size_t i = 0; layer && strstr(layer, ".encoder.") && i < s->graph->output_count; i++) {
        const char *own = after_prefix(output_name(s, i), "present.");
        if (own && strcmp(own, layer) == 0)
            return s->graph->outputs[i].tensor;
    }
    return NULL;
}

/* Such a model computes the encoder's keys and values only in the run that has no past. */
static void take_first_run_results(const specializer *s, const ulna_copier *c, size_t has_past) {
    const ulna_tensor *flag = s->graph->inputs[has_past].tensor;
    ulna_copier first = {0};
    for (size_t i = 0; i < s->graph->input_count; i++) {
        const ulna_tensor *result = first_run_result(s, i);
        if (result && !first.copies) {
            first = ulna_copier_from(s->r, s->graph);
            if (!first.copies)
                return;
            memcpy(first.copies, c->copies, s->graph->tensor_count * sizeof(ulna_tensor *));
            first.copies[flag->id] = unary(&s->r->b, ULNA_UNARY_NOT, c->copies[flag->id]);
            copy_nodes(s, &first);
        }
        if (result)
            c->copies[s->graph->inputs[i].tensor->id] = ulna_copy_of(&first, result);
    }
}

void ulna_specialize(ulna_rewriter *r, const ulna_graph *graph, const ulna_signature *entry,
                     bool takes_one_token) {
    const specializer s = {r, graph, entry};
    const ulna_copier c = ulna_copier_from(r, graph);
    ulna_add_token_inputs(&r->b, takes_one_token ? 1 : count_tokens(&s));
    for (size_t i = 0; i < graph->input_count && r->b.status == ULNA_OK; i++)
        build_argument(&s, &c, i);
    for (size_t i = 0; i < graph->input_count && r->b.status == ULNA_OK; i++)
        if (role_of(&s, i) == ULNA_ROLE_HAS_PAST)
            take_first_run_results(&s, &c, i);
    copy_nodes(&s, &c);
    for (size_t i = 0; i < graph->output_count; i++)
        ulna_add_output(&r->b, ulna_copy_of(&c, graph->outputs[i].tensor), output_name(&s, i));
}
