/* What ONNX's attention operators and ONNX Runtime's share. */
#ifndef ULNA_FORMATS_ONNX_ATTENTION_H
#define ULNA_FORMATS_ONNX_ATTENTION_H

#include "formats/onnx/lowering.h"

/* The operands are [batch, heads, tokens, depth], with any cache joined on. */
typedef struct ulna_onnx_attention {
    ulna_tensor *q, *k, *v;
    ulna_tensor *bias, *mask, *key_count, *offset; /* as ATTENTION takes them, or NULL */
    ulna_attention_attrs attrs;                    /* a scale of 0 stands for the usual one */
} ulna_onnx_attention;

/* From [batch, tokens, heads * depth] to [batch, heads, tokens, depth], and back. */
ulna_tensor *ulna_onnx_to_heads(ulna_builder *b, ulna_tensor *x, int64_t heads);
ulna_tensor *ulna_onnx_from_heads(ulna_builder *b, ulna_tensor *x);
/* As ulna_onnx_to_heads(), with the count in the attribute `heads`. Gives `x` if it has four axes
 * already. */
ulna_tensor *ulna_onnx_to_heads_if_needed(const ulna_onnx_node *n, ulna_tensor *x,
                                          const char *heads);
/* An integer for each sequence of the batch, shaped to broadcast to the scores. */
ulna_tensor *ulna_onnx_per_sequence(ulna_builder *b, ulna_tensor *vector);

/* Prepends the cached keys and values, which are inputs `slot` and `slot + 1`. The results become
 * the node's outputs too. */
void ulna_onnx_join_cache(ulna_onnx_node *n, ulna_onnx_attention *a, size_t slot);
ulna_tensor *ulna_onnx_attend(ulna_builder *b, ulna_onnx_attention *a);
/* The attribute `softcap`, where anything but a positive number means none. */
float ulna_onnx_softcap(const ulna_onnx_node *n);

/* Rotary embedding. Looks `positions` up, unless that is NULL, in the tables at `slot` and the
 * next. `interleaved` names an attribute. */
ulna_tensor *ulna_onnx_rotate_at(const ulna_onnx_node *n, ulna_tensor *x, size_t slot,
                                 ulna_tensor *positions, const char *interleaved);

#endif
