/* Removes transposes by making the operators between them work in the other layout. A region is a
 * set of nodes that change layout together: each of its tensors is replaced by a permuted one. That
 * cancels some transposes on the region's border and adds others. It is done if fewer are left, or
 * as many but later, so the number of transposes that move data never grows. */
#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/permute.h"

/* A node is tried as part of a large region at most this often in a sweep, which keeps the pass
 * near-linear. */
#define MAX_TRIALS 4
/* A node changes layout at most this often, because the saving is an estimate and may favour each
 * layout in turn. */
#define MAX_CHANGES 4
/* A tensor with this many more readers than the region could have is taken to be needed, without
 * looking at them. */
#define MAX_READERS 32

/* What the pass remembers about a tensor, or about the node whose first output it is. Each `is_` or
 * `has_` field holds the number of the last region for which it was true, so marks need no
 * clearing. */
typedef struct mark {
    size_t is_member, is_explored, is_counted, has_permuted;
    ulna_tensor *permuted;
    ulna_node *next_member;
    int trials, changes;
    ulna_permutation tried;
} mark;

typedef struct region {
    ulna_rewriter *r;
    size_t number;
    ulna_permutation order; /* transposes a permuted tensor back to the original */
    ulna_node *first, *last;
    size_t size;
    mark spare; /* stands in when memory has run out */
} region;

static mark *mark_of(region *g, const ulna_tensor *tensor) {
    mark *m = ulna_table_entry(g->r, &g->r->layout_marks, tensor, sizeof *m);
    g->spare = (mark){0};
    return m ? m : &g->spare;
}

static bool contains(const region *g, const ulna_node *node) {
    const mark *m = node && node->output_count > 0
                        ? ulna_table_find(&g->r->layout_marks, node->outputs[0])
                        : NULL;
    return m && m->is_member == g->number;
}

static ulna_node *next_member(region *g, const ulna_node *node) {
    return mark_of(g, node->outputs[0])->next_member;
}

static void add_member(region *g, ulna_node *node) {
    ulna_permutation output_order;
    if (!node || contains(g, node) || !ulna_can_permute(node, g->order, &output_order))
        return;
    mark *m = mark_of(g, node->outputs[0]);
    if (m->changes == MAX_CHANGES)
        return;
    m->is_member = g->number;
    m->next_member = NULL;
    *(g->last ? &mark_of(g, g->last->outputs[0])->next_member : &g->first) = node;
    g->last = node;
    g->size++;
}

/* The region of one node, or an empty one if that cannot change layout. */
static region region_of(ulna_rewriter *r, ulna_node *node, ulna_permutation order) {
    region g = {r, ++r->region_count, order, .first = NULL};
    add_member(&g, node);
    return g;
}

/* Does its layout cost nothing? A scalar has none, and a constant is transposed while compiling. */
static bool is_layout_free(const ulna_tensor *tensor) {
    return !tensor || tensor->is_constant || ulna_shape_count(&tensor->shape) == 1;
}

static bool reads_permuted(const region *g, const ulna_use *use) {
    return contains(g, use->node) && use->slot < ulna_permuted_input_count(use->node);
}

static bool is_made_inside(const region *g, const ulna_tensor *tensor) {
    return contains(g, tensor->producer) && tensor->shape.rank == g->order.rank;
}

/* Growing a region */

static void explore(region *g, const ulna_tensor *tensor) {
    if (is_layout_free(tensor) || tensor->shape.rank != g->order.rank ||
        mark_of(g, tensor)->is_explored == g->number)
        return;
    mark_of(g, tensor)->is_explored = g->number;
    add_member(g, tensor->producer);
    ULNA_FOR_EACH_USE (use, tensor)
        if (use->slot < ulna_permuted_input_count(use->node))
            add_member(g, use->node);
}

static void grow(region *g) {
    for (const ulna_node *node = g->first; node; node = next_member(g, node)) {
        mark *m = mark_of(g, node->outputs[0]);
        m->trials++;
        m->tried = g->order;
        for (size_t i = 0; i < ulna_permuted_input_count(node); i++)
            explore(g, node->inputs[i]);
        for (size_t i = 0; i < node->output_count; i++)
            explore(g, node->outputs[i]);
    }
}

/* Estimating the saving. Transposes that move no data end up as reshapes, and do not count. */

typedef struct saving {
    int64_t saved;
    bool cancels_input;    /* a transpose that moves data goes */
    bool transposes_input; /* a transpose that moves data is added */
    bool has_other_layout;
} saving;

/* A transpose does not need it, as it merges with the one that restores the layout. Nor does
 * SHAPE. */
static bool needs_old_layout(const region *g, const ulna_use *use) {
    ulna_permutation order;
    return !reads_permuted(g, use) && use->node->op != ULNA_OP_SHAPE &&
           !ulna_match_transpose(use->node, &order);
}

static bool stays_needed(const region *g, const ulna_tensor *tensor) {
    if (tensor->output_count > 0 || tensor->use_count > 2 * g->size + MAX_READERS)
        return true;
    ULNA_FOR_EACH_USE (use, tensor)
        if (needs_old_layout(g, use))
            return true;
    return false;
}

static void count_input(const region *g, const ulna_tensor *input, saving *b) {
    ulna_permutation to_permuted = ulna_permutation_inverse(g->order);
    ulna_permutation earlier;
    const ulna_tensor *source = input;
    bool frees_one = false;
    bool is_transposed =
        input->shape.rank == g->order.rank && ulna_match_transpose(input->producer, &earlier);
    if (is_transposed) {
        source = input->producer->inputs[0];
        to_permuted = ulna_permutation_compose(earlier, to_permuted);
        bool moves = ulna_permutation_moves_data(earlier, &source->shape);
        frees_one = moves && !stays_needed(g, input);
        b->cancels_input |= moves && ulna_permutation_is_identity(to_permuted);
    }
    bool needs_one = ulna_permutation_moves_data(to_permuted, &source->shape);
    b->saved += (int)frees_one - (int)needs_one;
    b->transposes_input |= needs_one;
    b->has_other_layout |= !ulna_permutation_is_identity(to_permuted);
    /* A transpose from the region back into it is counted on both sides, and cancels on neither. */
    if (is_transposed && contains(g, source->producer))
        b->saved -= 3;
}

static void count_output(const region *g, const ulna_tensor *output, ulna_permutation order,
                         saving *b) {
    bool is_needed = output->output_count > 0;
    ULNA_FOR_EACH_USE (use, output) {
        ulna_permutation later;
        is_needed |= needs_old_layout(g, use) ||
                     (reads_permuted(g, use) && output->shape.rank != g->order.rank);
        if (!ulna_match_transpose(use->node, &later))
            continue;
        /* Inverses move data just as well, and can be judged by the results' shapes. */
        const ulna_shape *result = &use->node->outputs[0]->shape;
        b->saved += ulna_permutation_moves_data(ulna_permutation_inverse(later), result);
        b->saved -= ulna_permutation_moves_data(
            ulna_permutation_inverse(ulna_permutation_compose(order, later)), result);
    }
    b->saved -=
        is_needed && ulna_permutation_moves_data(ulna_permutation_inverse(order), &output->shape);
}

static saving estimate_saving(region *g) {
    saving b = {0};
    for (const ulna_node *node = g->first; node; node = next_member(g, node)) {
        for (size_t i = 0; i < ulna_permuted_input_count(node); i++) {
            const ulna_tensor *input = node->inputs[i];
            if (is_layout_free(input) || is_made_inside(g, input) ||
                mark_of(g, input)->is_counted == g->number)
                continue;
            mark_of(g, input)->is_counted = g->number;
            count_input(g, input, &b);
        }
        ulna_permutation output_order;
        ulna_can_permute(node, g->order, &output_order);
        for (size_t i = 0; i < node->output_count; i++)
            count_output(g, node->outputs[i], output_order, &b);
    }
    return b;
}

/* Changing a region's layout */

static ulna_tensor *build_permuted(region *g, ulna_tensor *tensor) {
    ulna_rewriter *r = g->r;
    ulna_permutation to_permuted = ulna_permutation_inverse(g->order);
    ulna_permutation earlier;
    int missing = g->order.rank - tensor->shape.rank;
    if (missing > 0) {
        tensor = unsqueeze_axes(&r->b, tensor,
                                ulna_build_permutation(r, ulna_permutation_identity(missing)));
    } else if (ulna_match_transpose(tensor->producer, &earlier)) {
        tensor = tensor->producer->inputs[0];
        to_permuted = ulna_permutation_compose(earlier, to_permuted);
    }
    return ulna_build_transpose(r, tensor, to_permuted);
}

/* Members are in no order, so a permuted tensor that several might read is built as early as
 * possible. */
static ulna_tensor *permuted_of(region *g, ulna_node *reader, ulna_tensor *tensor) {
    bool is_broadcast = ulna_permuted_input_count(reader) > 1 && reader->op != ULNA_OP_CONCAT;
    if (!tensor || (is_broadcast && ulna_shape_count(&tensor->shape) == 1))
        return tensor;
    mark *m = mark_of(g, tensor);
    if (m->has_permuted == g->number && m->permuted && m->permuted->producer)
        return m->permuted;
    ulna_builder *b = &g->r->b;
    b->name = tensor->name;
    b->before = reader;
    if (g->size > 1 && !tensor->is_constant)
        b->before = tensor->producer ? tensor->producer->next : b->graph->first_node;
    m->permuted = build_permuted(g, tensor);
    m->has_permuted = tensor->is_constant ? 0 : g->number;
    if (m->permuted && tensor->shape.rank == g->order.rank)
        ulna_inherit_origin(m->permuted, tensor, g->order);
    return m->permuted;
}

static void merge_with_readers(ulna_rewriter *r, const ulna_tensor *tensor) {
    const ulna_use *next = NULL;
    for (const ulna_use *use = tensor->first_use; use && r->b.status == ULNA_OK; use = next) {
        next = use->next;
        r->b.name = use->node->name;
        if (use->slot == 0)
            ulna_merge_transposes(r, use->node);
    }
}

static bool apply_layout(region *g) {
    ulna_rewriter *r = g->r;
    for (ulna_node *node = g->first; node && r->b.status == ULNA_OK; node = next_member(g, node)) {
        ulna_tensor **inputs = ulna_copy_inputs(r, node);
        for (size_t i = 0; inputs && i < ulna_permuted_input_count(node); i++)
            inputs[i] = permuted_of(g, node, inputs[i]);
        if (r->b.status != ULNA_OK)
            break;
        int changes = mark_of(g, node->outputs[0])->changes;
        const ulna_tensor *permuted = ulna_permute(r, node, g->order, inputs);
        if (permuted)
            mark_of(g, permuted)->changes = changes + 1;
        for (size_t i = 0; i < node->output_count; i++)
            merge_with_readers(r, node->outputs[i]);
    }
    return true;
}

/* The order that would cancel a transpose among the node's inputs; one that moves data if any. */
static bool order_from_inputs(const ulna_node *node, ulna_permutation *order) {
    bool found = false;
    for (size_t i = 0; i < ulna_permuted_input_count(node); i++) {
        const ulna_node *producer =
            is_layout_free(node->inputs[i]) ? NULL : node->inputs[i]->producer;
        if (!ulna_match_transpose(producer, order))
            continue;
        found = true;
        if (ulna_permutation_moves_data(*order, &producer->inputs[0]->shape))
            break;
    }
    return found;
}

static bool order_from_readers(const ulna_node *node, ulna_permutation *order) {
    ULNA_FOR_EACH_USE (use, node->outputs[0]) {
        if (ulna_match_transpose(use->node, order)) {
            *order = ulna_permutation_inverse(*order);
            return true;
        }
    }
    return false;
}

bool ulna_sink_transposes(ulna_rewriter *r, ulna_node *node) {
    ulna_permutation order;
    if (!order_from_inputs(node, &order))
        return false;
    region g = region_of(r, node, order);
    if (g.size == 0)
        return false;
    /* If nothing is saved or lost the transpose still sinks, unless the next visit would move it
     * back. */
    saving b = estimate_saving(&g);
    bool sinks = !b.transposes_input && (b.cancels_input || !b.has_other_layout);
    return (b.saved > 0 || (b.saved == 0 && sinks)) && apply_layout(&g);
}

static bool try_region(ulna_rewriter *r, ulna_node *node, ulna_permutation order) {
    const mark *m = ulna_table_find(&r->layout_marks, node->outputs[0]);
    if (m && (m->trials >= MAX_TRIALS || ulna_permutation_equal(m->tried, order)))
        return false;
    region g = region_of(r, node, order);
    grow(&g);
    return estimate_saving(&g).saved > 0 && apply_layout(&g);
}

bool ulna_permute_region(ulna_rewriter *r, ulna_node *node) {
    ulna_permutation order;
    if (ulna_permuted_input_count(node) == 0)
        return false;
    return (order_from_inputs(node, &order) && try_region(r, node, order)) ||
           (order_from_readers(node, &order) && try_region(r, node, order));
}
