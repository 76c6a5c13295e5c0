/* Running tokens through a decoder's graphs, a chunk at a time. */
#include <string.h>

#include "tools/generator/generator.h"

enum {
    /* A run reads all the weights, which takes about as long as computing so many more tokens. */
    TOKENS_PER_RUN = 8,
};

/* One run. It computes `padded` tokens, of which the first `count` are wanted. */
typedef struct chunk {
    const ulna_token_graph *graph;
    size_t count, padded;
} chunk;

static bool has_logits(const ulna_generator *g, const ulna_token_graph *graph) {
    return g->session->model->graph->module->graphs[graph->index]->output_count > 0;
}

/* What a graph can do of the tokens that are left. Its count is 0 if that is nothing. */
static chunk chunk_for(const ulna_generator *g, const ulna_token_graph *graph, size_t left,
                       bool wants_logits) {
    const size_t padded = graph->tokens != ULNA_UNKNOWN ? (size_t)graph->tokens
                          : left < g->chunk             ? left
                                                        : g->chunk;
    const int64_t limit = g->decoder->context_length;
    if (limit > 0 && g->computed + padded > (size_t)limit)
        return (chunk){0};
    /* The last token's logits need a run that ends with it. */
    if (wants_logits && padded >= left && (padded > left || !has_logits(g, graph)))
        left--;
    return (chunk){graph, padded < left ? padded : left, padded};
}

static double cost_per_token(chunk c) {
    return (double)(TOKENS_PER_RUN + c.padded) / (double)c.count;
}

static chunk choose_chunk(const ulna_generator *g, size_t left, bool wants_logits) {
    chunk best = {0};
    for (size_t i = 0; i < g->decoder->graph_count; i++) {
        const chunk c = chunk_for(g, &g->decoder->graphs[i], left, wants_logits);
        if (c.count > 0 && (best.count == 0 || cost_per_token(c) < cost_per_token(best)))
            best = c;
    }
    return best;
}

static ulna_status set_inputs(const ulna_generator *g, chunk c, size_t wanted_rows,
                              ulna_error *error) {
    ulna_session *session = g->session;
    ULNA_TRY(ulna_session_report(session, ulna_select_graph(session, c.graph->index), error));
    ULNA_TRY(ulna_session_resize_input(session, ULNA_DECODER_TOKENS,
                                       &(ulna_shape){1, {(int64_t)c.padded}}, error));
    int32_t *tokens = ulna_session_input(session, ULNA_DECODER_TOKENS)->data;
    for (size_t i = 0; i < c.padded; i++)
        tokens[i] = i < c.count ? g->tokens[g->computed + i] : 0;
    *(int64_t *)ulna_session_input(session, ULNA_DECODER_POSITION)->data = (int64_t)g->computed;
    *(int64_t *)ulna_session_input(session, ULNA_DECODER_FIRST_WANTED_ROW)->data =
        (int64_t)(c.padded - wanted_rows);
    return ULNA_OK;
}

static ulna_status take_rows(ulna_generator *g, chunk c, ulna_error *error) {
    const ulna_value *logits = ulna_session_output(g->session, 0);
    const size_t count = logits->size / sizeof(float) / g->info.vocabulary;
    if (count == 0 || count > c.count ||
        (size_t)ulna_shape_last(&logits->shape) != g->info.vocabulary)
        return ulna_fail(error, ULNA_ERROR_INVALID, "the model gives logits of %s for %zu token(s)",
                         ulna_shape_text(&logits->shape).text, c.count);
    g->rows = logits->data;
    g->row_count = count;
    return ULNA_OK;
}

void ulna_uncompute(ulna_generator *generator, size_t count) {
    if (count >= generator->computed)
        return;
    const size_t dropped = generator->computed - count;
    generator->row_count -= dropped < generator->row_count ? dropped : generator->row_count;
    generator->computed = count;
}

ulna_status ulna_compute_tokens(ulna_generator *generator, size_t end, size_t wanted_rows,
                                ulna_error *error) {
    ULNA_TRY(ulna_apply_conditions(generator, error));
    while (generator->computed < end) {
        const size_t left = end - generator->computed;
        const chunk c = choose_chunk(generator, left, wanted_rows > 0);
        if (c.count == 0)
            return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                             "none of the model's graphs can take token %zu", generator->computed);
        const size_t rows = c.count < left ? 0 : wanted_rows < c.count ? wanted_rows : c.count;
        generator->row_count = 0;
        ULNA_TRY(set_inputs(generator, c, rows, error));
        ULNA_TRY(ulna_session_run_until(generator->session, 0, error));
        if (rows > 0)
            ULNA_TRY(take_rows(generator, c, error));
        generator->computed += c.count;
    }
    return ULNA_OK;
}

const float *ulna_logits_after(const ulna_generator *generator, size_t count) {
    const size_t before_rows = generator->computed - generator->row_count;
    if (count <= before_rows || count > generator->computed)
        return NULL;
    return generator->rows + (count - before_rows - 1) * generator->info.vocabulary;
}

ulna_status ulna_compute_logits(ulna_generator *generator, size_t count, const float **logits,
                                ulna_error *error) {
    if (!ulna_logits_after(generator, count)) {
        ulna_uncompute(generator, count - 1);
        ULNA_TRY(ulna_compute_tokens(generator, count, 1, error));
    }
    *logits = ulna_logits_after(generator, count);
    return ULNA_OK;
}

bool ulna_can_score_several(const ulna_generator *generator) {
    for (size_t i = 0; i < generator->decoder->graph_count; i++) {
        const ulna_token_graph *graph = &generator->decoder->graphs[i];
        if (graph->tokens == ULNA_UNKNOWN && has_logits(generator, graph))
            return true;
    }
    return false;
}
