/* Einsum, as a chain of matmuls. */
#include <ctype.h>

#include "formats/onnx/lowering.h"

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
static labels parse(const ulna_onnx_node *n, const char **text, int rank, int width) {
    const char *end = *text + strcspn(*text, ",-");
    int letters = 0;
    for (const char *c = *text; c < end; c++)
        letters += *c != '.' && *c != ' ';
    width = width == ULNA_UNKNOWN ? rank - letters : width;

    labels axes = {{0}};
    bool has_ellipsis = false;
    for (; *text < end && !ulna_onnx_failed(n); ++*text) {
        if (strncmp(*text, "...", 3) == 0 && !has_ellipsis) {
            for (int distance = width; distance > 0; distance--)
                append(&axes, (char)distance);
            has_ellipsis = true;
            *text += 2;
        } else if (isascii(**text) && isalpha(**text)) {
            append(&axes, **text);
        } else if (**text != ' ') {
            ulna_onnx_invalid(n, "the equation is malformed at '%s'", *text);
        }
        if (count(&axes) > ULNA_MAX_RANK)
            ulna_onnx_unsupported(n, "a term of the equation has more than %d axes", ULNA_MAX_RANK);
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

/* `needed` are the labels that the result or later terms have. */
static term contract(ulna_builder *b, term left, term right, const labels *needed) {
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
static labels parse_result(const ulna_onnx_node *n, const char *text, const int *uses) {
    int width = 0;
    while (width < ULNA_MAX_RANK && uses[width + 1])
        width++;
    labels result = {{0}};
    if (strncmp(text, "->", 2) == 0) {
        text += 2;
        result = parse(n, &text, 0, width);
    } else {
        for (int label = width; label > 0; label--)
            append(&result, (char)label);
        for (int label = 'A'; label <= 'z'; label++)
            if (uses[label] == 1)
                append(&result, (char)label);
    }
    if (*text)
        ulna_onnx_invalid(n, "the equation does not fit %zu inputs", n->input_count);
    for (const char *label = result.of; *label; label++)
        if (!uses[(int)*label] || strchr(label + 1, *label))
            ulna_onnx_invalid(n, "the equation's result cannot have '%c'", *label);
    return result;
}

static labels parse_equation(const ulna_onnx_node *n, term *terms) {
    ulna_onnx_require(n, "equation");
    const char *text = ulna_onnx_string(n, "equation", "");
    int uses[sizeof terms->axes.of] = {0};
    for (size_t i = 0; i < n->input_count; i++) {
        if (!n->inputs[i] || (i > 0 && *text++ != ','))
            ulna_onnx_invalid(n, "the equation does not fit %zu inputs", n->input_count);
        int rank = ulna_onnx_rank(n, n->inputs[i]);
        if (ulna_onnx_failed(n))
            return (labels){{0}};
        terms[i] = (term){n->inputs[i], parse(n, &text, rank, ULNA_UNKNOWN)};
        if (count(&terms[i].axes) != rank)
            ulna_onnx_invalid(n, "the equation does not fit input %zu, of rank %d", i, rank);
        for (const char *label = terms[i].axes.of; *label; label++)
            uses[(int)*label]++;
    }
    return parse_result(n, text, uses);
}

static ulna_tensor *lower_einsum(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    term *terms = ulna_onnx_allocate(n, n->input_count, sizeof *terms);
    labels *needed_after = ulna_onnx_allocate(n, n->input_count, sizeof *needed_after);
    labels result = parse_equation(n, terms);
    if (ulna_onnx_failed(n))
        return NULL;
    for (size_t i = n->input_count; i-- > 0;) {
        take_diagonals(b, &terms[i]);
        needed_after[i] =
            i + 1 < n->input_count ? unite(needed_after[i + 1], &terms[i + 1].axes) : result;
    }
    term product = terms[0];
    for (size_t i = 1; i < n->input_count; i++)
        product = contract(b, product, terms[i], &needed_after[i]);
    product = sum_all_but(b, &product, result);
    return arranged(b, &product, result);
}

const ulna_onnx_row ulna_onnx_einsum_rows[] = {
    {"Einsum", lower_einsum, 1, ULNA_VARIADIC, 0},
    {0},
};
