#include "formats/einsum.h"

#include <ctype.h>
#include <string.h>

#include "graph/expressions.h"

#define refuse(b, ...) ulna_build_fail(b, ULNA_ERROR_INVALID, __VA_ARGS__)

/* An axis is labelled by its letter or, under an ellipsis, by its distance from the ellipsis's end,
 * from 1. Sets of labels are strings. */
typedef struct labels {
    char of[128];
} labels;

typedef struct term {
    ulna_tensor *tensor;
    labels axes;
} term;

static int count(const labels *set) {
    return (int)strlen(set->of);
}

static bool has(const labels *set, char label) {
    return strchr(set->of, label) != NULL;
}

static void append(labels *set, char label) {
    set->of[count(set)] = label;
}

/* Those of `set` that are in `other`, or those that are not. */
static labels filter(const labels *set, const labels *other, bool is_in) {
    labels kept = {{0}};
    for (const char *label = set->of; *label; label++)
        if (has(other, *label) == is_in)
            append(&kept, *label);
    return kept;
}

static labels unite(labels set, const labels *other) {
    for (const char *label = other->of; *label; label++)
        if (!has(&set, *label))
            append(&set, *label);
    return set;
}

/* Where each of `wanted` is among `axes`. */
static ulna_tensor *positions(ulna_builder *b, const labels *axes, const labels *wanted) {
    int64_t found[sizeof wanted->of];
    for (int i = 0; i < count(wanted); i++)
        found[i] = strchr(axes->of, wanted->of[i]) - axes->of;
    return ulna_build_integers(b, found, (size_t)count(wanted));
}

static ulna_tensor *arranged(ulna_builder *b, const term *t, labels order) {
    return transpose(b, t->tensor, positions(b, &t->axes, &order));
}

/* Reads labels up to a comma or an arrow. An ellipsis stands for `width` axes or, if that is
 * unknown, for all that the letters leave of `rank`. */
static labels parse(ulna_builder *b, const char **text, int rank, int width) {
    const char *end = *text + strcspn(*text, ",-");
    int letters = 0;
    for (const char *c = *text; c < end; c++)
        letters += *c != '.' && *c != ' ';
    width = width == ULNA_UNKNOWN ? rank - letters : width;

    labels axes = {{0}};
    bool has_ellipsis = false;
    for (; *text < end && b->status == ULNA_OK; ++*text) {
        if (strncmp(*text, "...", 3) == 0 && !has_ellipsis) {
            for (int distance = width; distance > 0; distance--)
                append(&axes, (char)distance);
            has_ellipsis = true;
            *text += 2;
        } else if (isascii(**text) && isalpha(**text)) {
            append(&axes, **text);
        } else if (**text != ' ') {
            refuse(b, "the equation is malformed at '%s'", *text);
        }
        if (count(&axes) > ULNA_MAX_RANK)
            ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED,
                            "a term of the equation has more than %d axes", ULNA_MAX_RANK);
    }
    return axes;
}

/* Replaces two axes of one label with their diagonal. */
static void take_diagonal(ulna_builder *b, term *t, int first, int second) {
    int64_t order[ULNA_MAX_RANK] = {first, second};
    labels axes = {{t->axes.of[first]}};
    for (int axis = 0; axis < count(&t->axes); axis++) {
        if (axis == first || axis == second)
            continue;
        order[1 + count(&axes)] = axis;
        append(&axes, t->axes.of[axis]);
    }
    ulna_tensor *x =
        transpose(b, t->tensor, ulna_build_integers(b, order, (size_t)count(&t->axes)));
    ulna_tensor *places = unsqueeze(b, integer_range(b, 0, dimension(b, x, 0)), 1);
    *t = (term){ULNA_BUILD(b, ULNA_OP_GATHER_ND, NULL, x, CONCAT(b, 1, places, places)), axes};
}

static void take_diagonals(ulna_builder *b, term *t) {
    for (int axis = 0; axis < count(&t->axes);) {
        const char *repeat = strchr(t->axes.of + axis + 1, t->axes.of[axis]);
        if (repeat)
            take_diagonal(b, t, axis, (int)(repeat - t->axes.of));
        axis = repeat ? 0 : axis + 1;
    }
}

static term sum_all_but(ulna_builder *b, const term *t, labels needed) {
    labels summed = filter(&t->axes, &needed, false);
    if (count(&summed) == 0)
        return *t;
    return (term){reduce(b, ULNA_REDUCE_SUM, t->tensor, positions(b, &t->axes, &summed), false),
                  filter(&t->axes, &needed, true)};
}

static ulna_tensor *sizes_of(ulna_builder *b, const term *t, const labels *wanted) {
    return gather(b, shape_of(b, t->tensor), 0, positions(b, &t->axes, wanted));
}

/* [batch..., rows, columns] */
static ulna_tensor *as_matrices(ulna_builder *b, const term *t, const labels *batch,
                                const labels *rows, const labels *columns) {
    ulna_tensor *x = arranged(b, t, unite(unite(*batch, rows), columns));
    int first = count(batch), middle = first + count(rows);
    return reshape(b, x,
                   CONCAT(b, 0, dimensions(b, x, 0, first), dimension_product(b, x, first, middle),
                          dimension_product(b, x, middle, INT64_MAX)));
}

static int64_t known_size(const term *t, char label) {
    if (!t->tensor || t->tensor->shape.rank == ULNA_UNKNOWN)
        return ULNA_UNKNOWN;
    return t->tensor->shape.dims[strchr(t->axes.of, label) - t->axes.of];
}

/* A matmul does not broadcast the axes that it sums over, so this drops those of them that would.
 */
static term drop_broadcast_axes(ulna_builder *b, const term *t, const term *other,
                                const labels *needed) {
    labels dropped = {{0}};
    for (const char *label = t->axes.of; *label; label++)
        if (!has(needed, *label) && has(&other->axes, *label) && known_size(t, *label) == 1 &&
            known_size(other, *label) != 1)
            append(&dropped, *label);
    if (count(&dropped) == 0)
        return *t;
    return (term){squeeze_axes(b, t->tensor, positions(b, &t->axes, &dropped)),
                  filter(&t->axes, &dropped, false)};
}

/* `needed` are the labels that the result or later terms have. */
static term contract(ulna_builder *b, term left, term right, const labels *needed) {
    left = drop_broadcast_axes(b, &left, &right, needed);
    right = drop_broadcast_axes(b, &right, &left, needed);
    left = sum_all_but(b, &left, unite(*needed, &right.axes));
    right = sum_all_but(b, &right, unite(*needed, &left.axes));
    labels shared = filter(&left.axes, &right.axes, true);
    labels batch = filter(&shared, needed, true), inner = filter(&shared, needed, false);
    labels rows = filter(&left.axes, &shared, false), columns = filter(&right.axes, &shared, false);
    ulna_tensor *y = matmul(b, as_matrices(b, &left, &batch, &rows, &inner),
                            as_matrices(b, &right, &batch, &inner, &columns), false);
    ulna_tensor *shape = CONCAT(b, 0, dimensions(b, y, 0, -2), sizes_of(b, &left, &rows),
                                sizes_of(b, &right, &columns));
    return (term){reshape(b, y, shape), unite(unite(batch, &rows), &columns)};
}

/* Without an arrow, the result has the ellipsis and then the letters that occur once, in order. */
static labels parse_result(ulna_builder *b, const char *text, const int *uses, size_t term_count) {
    int width = 0;
    while (width < ULNA_MAX_RANK && uses[width + 1])
        width++;
    labels result = {{0}};
    if (strncmp(text, "->", 2) == 0) {
        text += 2;
        result = parse(b, &text, 0, width);
    } else {
        for (int label = width; label > 0; label--)
            append(&result, (char)label);
        for (int label = 'A'; label <= 'z'; label++)
            if (uses[label] == 1)
                append(&result, (char)label);
    }
    if (*text)
        refuse(b, "the equation does not fit %zu inputs", term_count);
    for (const char *label = result.of; *label; label++)
        if (!uses[(int)*label] || strchr(label + 1, *label))
            refuse(b, "the equation's result cannot have '%c'", *label);
    return result;
}

static labels parse_equation(ulna_builder *b, const char *text, term *terms, size_t term_count) {
    int uses[sizeof terms->axes.of] = {0};
    for (size_t i = 0; i < term_count; i++) {
        if (!terms[i].tensor || (i > 0 && *text++ != ','))
            refuse(b, "the equation does not fit %zu inputs", term_count);
        if (!terms[i].tensor || b->status != ULNA_OK)
            return (labels){{0}};
        /* An unknown rank is the equation's: the transposes that follow fail on any other. */
        const int rank = terms[i].tensor->shape.rank;
        if (rank == ULNA_UNKNOWN && memchr(text, '.', strcspn(text, ",-")))
            ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED,
                            "the rank of '%s' must be known before the model runs",
                            terms[i].tensor->name);
        terms[i].axes = parse(b, &text, rank, ULNA_UNKNOWN);
        if (rank != ULNA_UNKNOWN && count(&terms[i].axes) != rank)
            refuse(b, "the equation does not fit input %zu, of rank %d", i, rank);
        for (const char *label = terms[i].axes.of; *label; label++)
            uses[(int)*label]++;
    }
    return parse_result(b, text, uses, term_count);
}

ulna_tensor *ulna_build_einsum(ulna_builder *b, ulna_arena *arena, const char *equation,
                               ulna_tensor *const *operands, size_t term_count) {
    term *terms = ULNA_NEW(arena, term, term_count);
    labels *needed_after = ULNA_NEW(arena, labels, term_count);
    if (!terms || !needed_after)
        return ulna_build_fail(b, ULNA_ERROR_MEMORY, "out of memory");
    for (size_t i = 0; i < term_count; i++)
        terms[i].tensor = operands[i];
    labels result = parse_equation(b, equation, terms, term_count);
    if (b->status != ULNA_OK)
        return NULL;
    for (size_t i = term_count; i-- > 0;) {
        take_diagonals(b, &terms[i]);
        needed_after[i] =
            i + 1 < term_count ? unite(needed_after[i + 1], &terms[i + 1].axes) : result;
    }
    term product = terms[0];
    for (size_t i = 1; i < term_count; i++)
        product = contract(b, product, terms[i], &needed_after[i]);
    product = sum_all_but(b, &product, result);
    return arranged(b, &product, result);
}
