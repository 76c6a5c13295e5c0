/* Recognizes a reshape, transpose and reshape as CHANNEL_SHUFFLE, SPACE_TO_DEPTH or DEPTH_TO_SPACE,
 * which work in either layout. */
#include <string.h>

#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/extents.h"
#include "passes/support/transposes.h"

/* x is reshaped to `parts`, which are transposed by `order` and reshaped to y. */
typedef struct pattern {
    ulna_tensor *x;
    const ulna_tensor *parts;
    const ulna_tensor *y;
    ulna_permutation order;
    ulna_permutation to_image; /* from the layout of x and y to channels-last */
} pattern;

typedef struct rearrangement {
    ulna_op op;
    union {
        ulna_depth_attrs depth;
        ulna_channel_shuffle_attrs shuffle;
    } attrs;
} rearrangement;

static bool match_shuffle(const ulna_rewriter *r, const pattern *t, rearrangement *found) {
    int channels = t->to_image.axes[t->to_image.rank - 1];
    const int64_t *parts = t->parts->shape.dims;
    for (int axis = 0; axis + 1 < t->order.rank; axis++) {
        if (!ulna_permutation_equal(t->order, ulna_permutation_swap(t->order.rank, axis)))
            continue;
        *found = (rearrangement){ULNA_OP_CHANNEL_SHUFFLE, {.shuffle = {(int32_t)parts[axis]}}};
        return parts[axis] > 0 && parts[axis] <= INT32_MAX && parts[axis + 1] > 0 &&
               parts[axis] * parts[axis + 1] == t->x->shape.dims[channels] &&
               ulna_extent_equal(ulna_dimension_span(r, t->parts, 0, axis),
                                 ulna_dimension_span(r, t->x, 0, channels)) &&
               ulna_same_dimensions(r, t->x, t->y);
    }
    return false;
}

/* Spells each axis of an image as the parts that it splits into, with a letter for each; i and j
 * run over a block. */
typedef const char *const spelling[4];

#define PART_COUNT 6
static spelling in_space = {"n", "hi", "wj", "c"};
static spelling in_depth[] = {{"n", "h", "w", "ijc"}, {"n", "h", "w", "cij"}};

/* Writes the letters in the order that they have in the pattern's layout. */
static void spell(const pattern *t, spelling image, char letters[PART_COUNT + 1]) {
    ulna_permutation from_image = ulna_permutation_inverse(t->to_image);
    size_t length = 0;
    for (int axis = 0; axis < from_image.rank; axis++)
        for (const char *letter = image[from_image.axes[axis]]; *letter; letter++)
            letters[length++] = *letter;
    letters[length] = '\0';
}

static ulna_extent part(const ulna_rewriter *r, const pattern *t, const char *letters,
                        char letter) {
    return ulna_dimension(r, t->parts, (int)(strchr(letters, letter) - letters));
}

static bool has_spelling(const ulna_rewriter *r, const pattern *t, const char *letters,
                         const ulna_tensor *tensor, spelling image) {
    for (int axis = 0; axis < t->to_image.rank; axis++) {
        ulna_extent size = ulna_extent_of(1);
        for (const char *letter = image[axis]; *letter; letter++)
            size = ulna_extent_multiply(size, part(r, t, letters, *letter));
        if (!ulna_extent_equal(size, ulna_dimension(r, tensor, t->to_image.axes[axis])))
            return false;
    }
    return true;
}

/* The size of a block, or 0 unless the pattern turns one spelling into the other. */
static int32_t match_spellings(const ulna_rewriter *r, const pattern *t, spelling from,
                               spelling to) {
    char before[PART_COUNT + 1] = "";
    char after[PART_COUNT + 1] = "";
    spell(t, from, before);
    spell(t, to, after);
    for (int axis = 0; axis < PART_COUNT; axis++)
        if (after[axis] != before[t->order.axes[axis]])
            return 0;
    ulna_extent block = part(r, t, before, 'i');
    bool matches = ulna_extent_is_known(block) && block.factor <= INT16_MAX &&
                   ulna_extent_equal(block, part(r, t, before, 'j')) &&
                   has_spelling(r, t, before, t->x, from) && has_spelling(r, t, before, t->y, to);
    return matches ? (int32_t)block.factor : 0;
}

static bool match_blocks(const ulna_rewriter *r, const pattern *t, rearrangement *found) {
    if (t->order.rank != PART_COUNT || t->to_image.rank != 4)
        return false;
    for (int32_t channel_major = 0; channel_major < 2; channel_major++) {
        int32_t inwards = match_spellings(r, t, in_space, in_depth[channel_major]);
        int32_t outwards = match_spellings(r, t, in_depth[channel_major], in_space);
        found->op = inwards ? ULNA_OP_SPACE_TO_DEPTH : ULNA_OP_DEPTH_TO_SPACE;
        found->attrs.depth = (ulna_depth_attrs){inwards ? inwards : outwards, channel_major};
        if (inwards || outwards)
            return true;
    }
    return false;
}

static bool match(const ulna_rewriter *r, const pattern *t, rearrangement *found) {
    return match_shuffle(r, t, found) || match_blocks(r, t, found);
}

static ulna_permutation channels_first_to_last(int rank) {
    ulna_permutation order = ulna_permutation_identity(rank);
    for (int axis = 1; axis < rank; axis++)
        order.axes[axis] = axis % (rank - 1) + 1;
    return order;
}

/* Of the two transposes that an image operator needs, does at least one cancel? */
static bool borders_on_image(const pattern *t) {
    ulna_permutation order;
    if (ulna_match_transpose(t->x->producer, &order) &&
        ulna_permutation_equal(order, ulna_permutation_inverse(t->to_image)))
        return true;
    return ulna_match_transpose(ulna_tensor_sole_user(t->y), &order) &&
           ulna_permutation_equal(order, t->to_image);
}

/* This starts from the first reshape, before a transpose has sunk into the pattern. */
bool ulna_recognize_rearrangement(ulna_rewriter *r, ulna_node *node) {
    if (node->op != ULNA_OP_RESHAPE)
        return false;
    pattern t = {.x = node->inputs[0], .parts = node->outputs[0]};
    const ulna_node *transpose = ulna_tensor_sole_user(t.parts);
    if (!ulna_match_transpose(transpose, &t.order))
        return false;
    ulna_node *last = ulna_tensor_sole_user(transpose->outputs[0]);
    int rank = t.x->shape.rank;
    if (!last || last->op != ULNA_OP_RESHAPE || last->inputs[0] != transpose->outputs[0] ||
        rank < 3 || rank > 5 || last->outputs[0]->shape.rank != rank)
        return false;
    t.y = last->outputs[0];

    rearrangement found;
    t.to_image = ulna_permutation_identity(rank);
    if (match(r, &t, &found))
        return ULNA_REPLACE(r, last, found.op, &found.attrs, t.x);
    t.to_image = channels_first_to_last(rank);
    if (!borders_on_image(&t) || !match(r, &t, &found))
        return false;
    ulna_tensor *image = ulna_build_transpose(r, t.x, t.to_image);
    image = ULNA_BUILD(&r->b, found.op, &found.attrs, image);
    return ulna_replace_by_transpose(r, last, image, ulna_permutation_inverse(t.to_image));
}
