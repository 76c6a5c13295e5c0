/* Sweeping a graph with rules, and the edits that rules make. */
#ifndef ULNA_PASSES_SUPPORT_REWRITER_H
#define ULNA_PASSES_SUPPORT_REWRITER_H

#include "base/name_map.h"
#include "graph/expressions.h"

/* Something remembered about tensors, by id. A zeroed table is an empty one. */
typedef struct ulna_tensor_table {
    void **entries;
    size_t capacity;
} ulna_tensor_table;

/* How much the passes may still do to a model, all its graphs together. */
typedef struct ulna_pass_budget {
    int64_t elements;  /* that folding may add to the constants */
    double operations; /* that folding may compute */
    int64_t tensors;   /* that inlining may add */
    int64_t rewrites;  /* so that no graph, however odd, keeps rules going for ever */
} ulna_pass_budget;

typedef struct ulna_rewriter {
    ulna_builder b; /* builds ahead of the node that a rule is given, and holds any failure */
    ulna_arena arena;
    ulna_pass_budget *budget;
    ulna_node *visited;   /* the last node that no rule changed */
    ulna_tensor **queued; /* tensors that lost a reader, and so may be dead */
    size_t queued_count;
    size_t queued_capacity;
    ulna_tensor_table extents;
    size_t region_count; /* how many regions the layout pass has tried */
    /* These two last for one sweep. */
    ulna_name_map expressions;
    ulna_tensor_table layout_marks;
} ulna_rewriter;

/* Looks at a node, usually as the last of a pattern, and tells whether it changed the graph. What
 * it builds is looked at next, so it must not undo itself or another rule of its sweep. */
typedef bool ulna_rule(ulna_rewriter *r, ulna_node *node);

/* Visits the nodes in order: infers each, and tries the rules of `lists` on it, which like each
 * list ends with NULL. Whatever a rewrite leaves unused is removed at once, so that use counts are
 * true. */
ulna_status ulna_sweep(ulna_rewriter *r, ulna_rule *const *const *lists);

/* Edits. Those that give a bool always give true, so that a rule can return their result. */

/* Puts another operator in a node's place, writing the same output tensors. */
bool ulna_replace_node(ulna_rewriter *r, ulna_node *node, ulna_op op, const void *attrs,
                       ulna_tensor *const *inputs, size_t input_count);
#define ULNA_REPLACE(r, node, op, attrs, ...)                                                      \
    ulna_replace_node(r, node, op, attrs, (ulna_tensor *[]){__VA_ARGS__},                          \
                      sizeof((ulna_tensor *[]){__VA_ARGS__}) / sizeof(ulna_tensor *))
bool ulna_replace_by_unary(ulna_rewriter *r, ulna_node *node, ulna_unary_kind kind, double alpha,
                           double beta, ulna_tensor *x);
/* Removes a node whose one output equals `tensor`. */
bool ulna_bypass(ulna_rewriter *r, ulna_node *node, ulna_tensor *tensor);
bool ulna_replace_input(ulna_rewriter *r, ulna_node *node, size_t slot, ulna_tensor *tensor);
/* Removes a node. The caller must give its outputs another producer, or replace their uses. */
void ulna_remove_node(ulna_rewriter *r, ulna_node *node);
/* Has the sweep remove a tensor, which may be NULL, and its producer, if the rule leaves it
 * unused. */
void ulna_queue_if_unused(ulna_rewriter *r, ulna_tensor *tensor);

/* Making things. All give NULL on failure. */

/* Zeroed memory that lasts as long as the rewriter. */
void *ulna_scratch(ulna_rewriter *r, size_t count, size_t size);
/* A tensor's entry, of `size` bytes, which is zeroed when it is first asked for. */
void *ulna_table_entry(ulna_rewriter *r, ulna_tensor_table *table, const ulna_tensor *tensor,
                       size_t size);
/* NULL if the tensor has no entry. */
void *ulna_table_find(const ulna_tensor_table *table, const ulna_tensor *tensor);
/* A node's inputs, for the caller to change. */
ulna_tensor **ulna_copy_inputs(ulna_rewriter *r, const ulna_node *node);
/* Declares an output with the type and quantization of `model`. */
ulna_tensor *ulna_declare_like(ulna_rewriter *r, const ulna_tensor *model);
/* Turns a tensor of known shape that has no producer into a constant, and gives its bytes. */
void *ulna_make_constant(ulna_rewriter *r, ulna_tensor *tensor);
/* Makes a float32 constant, and gives its elements for the caller to fill. */
float *ulna_make_f32_constant(ulna_rewriter *r, ulna_shape shape, ulna_tensor **tensor);

#endif
