/* Finding the decoder in a language model, and giving it graphs that keep their keys and values in
 * place. They are added beside the model's own graphs, whose constants they share. */
#ifndef ULNA_PASSES_DECODER_DECODER_H
#define ULNA_PASSES_DECODER_DECODER_H

#include "graph/generation.h"
#include "graph/graph.h"

/* The inputs of a token graph. Its one output, if it has one, is float32 logits, with the
 * vocabulary along the last axis and a row for each of the last tokens. */
enum {
    ULNA_DECODER_TOKENS,   /* int32 [tokens] */
    ULNA_DECODER_POSITION, /* an int64 scalar: how many tokens came before */
    /* int64 [1]: the first row of logits to compute, or the number of tokens for none. A model that
     * cannot leave rows out, or has only the last, gives other rows, but at least 1 if any is
     * wanted. */
    ULNA_DECODER_FIRST_WANTED_ROW,
    ULNA_DECODER_CONDITIONS, /* from here on, the outputs of the conditioning graph */
};

/* A graph that appends tokens to the session's key-value caches. */
typedef struct ulna_token_graph {
    size_t index;   /* in the module */
    int64_t tokens; /* that it takes at once, or ULNA_UNKNOWN for any number */
} ulna_token_graph;

typedef struct ulna_decoder {
    const char *refusal; /* why the model cannot generate, or NULL */
    /* At least one has logits, and takes one token or any number. */
    ulna_token_graph *graphs;
    size_t graph_count;
    /* The graph that runs once for a sequence, or 0. Its inputs are the model's inputs that stay
     * the same from token to token, such as an encoder's states, under their own names. */
    size_t conditioning_graph;

    int64_t vocabulary;     /* the length of a row of logits */
    int64_t context_length; /* the most tokens that the model allows, or 0 if it does not say */
    const int32_t *stop_tokens;
    size_t stop_token_count;
} ulna_decoder;

/* For a module whose passes have run. Fails only if memory runs out or it is interrupted. What it
 * points to lasts as long as the module. */
ulna_status ulna_find_decoder(ulna_module *module, ulna_decoder *decoder, ulna_error *error);

#endif
