/* Recognizes activations that were written out, in whatever order their factors come. */
#include <math.h>

#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/values.h"

/* The most nodes that a match looks through. The deepest spelling, GELU's with tanh, needs
 * fewer. */
#define MAX_DEPTH 6
/* A gated activation has two factors: x and its gate. */
#define MAX_FACTORS 2
/* Polynomials go up to the cube in GELU's approximation. */
#define TERMS 4

/* Expresses a tensor as scale * x + shift, looking through the scalings and shifts that have no
 * other reader. */
static ulna_affine strip_affines(ulna_tensor *tensor) {
    ulna_affine all = {tensor, 1, 0};
    ulna_affine affine;
    for (int depth = 0;
         depth < MAX_DEPTH && ulna_match_affine(ulna_single_use_producer(all.x), &affine); depth++)
        all =
            (ulna_affine){affine.x, all.scale * affine.scale, all.scale * affine.shift + all.shift};
    return all;
}

static bool works_on_floats(const ulna_node *node) {
    if (!ulna_is_unary_or_binary(node))
        return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (!ulna_same_encoding(node->inputs[i], node->outputs[0]))
            return false;
    return ulna_is_float(node->outputs[0]);
}

/* Polynomials in one tensor */

typedef struct polynomial {
    double at[TERMS]; /* from the constant term up; NAN if it is no polynomial */
} polynomial;

static const polynomial no_polynomial = {{NAN, NAN, NAN, NAN}};

static polynomial multiply_polynomials(polynomial a, polynomial b) {
    polynomial product = {0};
    for (int i = 0; i < TERMS; i++) {
        for (int j = 0; j < TERMS; j++) {
            if (i + j < TERMS)
                product.at[i + j] += a.at[i] * b.at[j];
            else if (a.at[i] * b.at[j] != 0)
                return no_polynomial;
        }
    }
    return product;
}

static polynomial add_polynomials(polynomial a, polynomial b) {
    for (int i = 0; i < TERMS; i++)
        a.at[i] += b.at[i];
    return a;
}

static polynomial expand(const ulna_tensor *tensor, const ulna_tensor *x, int depth) {
    if (tensor == x)
        return (polynomial){{0, 1}};
    const ulna_node *node = tensor->producer;
    ulna_affine affine;
    if (depth > MAX_DEPTH)
        return no_polynomial;
    if (ulna_match_affine(node, &affine))
        return add_polynomials(
            multiply_polynomials(expand(affine.x, x, depth + 1), (polynomial){{affine.scale}}),
            (polynomial){{affine.shift}});
    double exponent = 0;
    bool is_cube = ulna_is_binary(node, ULNA_BINARY_POW) &&
                   ulna_match_scalar_operand(node, 1, &exponent) && exponent == 3;
    if (!is_cube && !works_on_floats(node))
        return no_polynomial;
    polynomial a = expand(node->inputs[0], x, depth + 1);
    if (is_cube)
        return multiply_polynomials(a, multiply_polynomials(a, a));
    if (ulna_is_unary(node, ULNA_UNARY_SQUARE))
        return multiply_polynomials(a, a);
    if (ulna_is_binary(node, ULNA_BINARY_MUL))
        return multiply_polynomials(a, expand(node->inputs[1], x, depth + 1));
    if (ulna_is_binary(node, ULNA_BINARY_ADD))
        return add_polynomials(a, expand(node->inputs[1], x, depth + 1));
    return no_polynomial;
}

static bool is_polynomial(const ulna_tensor *tensor, const ulna_tensor *x, polynomial wanted) {
    polynomial found = expand(tensor, x, 0);
    for (int i = 0; i < TERMS; i++)
        if (!ulna_is_close(found.at[i], wanted.at[i]))
            return false;
    return true;
}

/* Gated activations: x times some function of x */

typedef struct product {
    double scale;
    int count;
    ulna_tensor *factors[MAX_FACTORS];
} product;

static bool factorize(const ulna_node *node, ulna_tensor *output, product *p, int depth) {
    ulna_affine affine;
    if (depth < MAX_DEPTH && ulna_match_affine(node, &affine) && affine.shift == 0) {
        p->scale *= affine.scale;
        return factorize(ulna_single_use_producer(affine.x), affine.x, p, depth + 1);
    }
    if (depth < MAX_DEPTH && ulna_is_binary(node, ULNA_BINARY_MUL) && works_on_floats(node)) {
        ulna_tensor *const *sides = node->inputs;
        return factorize(ulna_single_use_producer(sides[0]), sides[0], p, depth + 1) &&
               factorize(ulna_single_use_producer(sides[1]), sides[1], p, depth + 1);
    }
    if (p->count == MAX_FACTORS)
        return false;
    p->factors[p->count++] = output;
    return true;
}

/* Is `scale * node + shift` the gate of an activation of `x`, and of which? */
static bool match_gate(const ulna_node *node, double scale, double shift, const ulna_tensor *x,
                       ulna_unary_kind *kind) {
    const ulna_unary_attrs *attrs = node->attrs;
    const ulna_tensor *argument = node->inputs[0];
    bool is_plain = shift == 0 && ulna_is_close(scale, 1);
    bool is_halved = ulna_is_close(scale, 0.5) && ulna_is_close(shift, 0.5);
    const double tanh_slope = sqrt(2 / M_PI);
    switch (attrs->kind) {
    case ULNA_UNARY_SIGMOID:
        *kind = ULNA_UNARY_SILU;
        return is_plain && argument == x;
    case ULNA_UNARY_HARD_SIGMOID:
        *kind = ULNA_UNARY_HARD_SWISH;
        return is_plain && argument == x && ulna_is_close(attrs->alpha, 1.0 / 6) &&
               ulna_is_close(attrs->beta, 0.5);
    case ULNA_UNARY_CLAMP:
        *kind = ULNA_UNARY_HARD_SWISH;
        return shift == 0 && attrs->alpha == 0 && attrs->beta > 0 &&
               ulna_is_close(scale * attrs->beta, 1) &&
               is_polynomial(argument, x, (polynomial){{attrs->beta / 2, attrs->beta / 6}});
    case ULNA_UNARY_ERF:
        *kind = ULNA_UNARY_GELU;
        return is_halved && is_polynomial(argument, x, (polynomial){{0, M_SQRT1_2}});
    case ULNA_UNARY_TANH:
        *kind = ULNA_UNARY_GELU_TANH;
        return is_halved &&
               is_polynomial(argument, x, (polynomial){{0, tanh_slope, 0, 0.044715 * tanh_slope}});
    default:
        return false;
    }
}

static bool recognize_gated(ulna_rewriter *r, ulna_node *node) {
    product p = {.scale = 1};
    if (!factorize(node, node->outputs[0], &p, 0) || p.count != 2)
        return false;
    for (int side = 0; side < 2; side++) {
        ulna_tensor *x = p.factors[side];
        ulna_affine gate = strip_affines(p.factors[1 - side]);
        const ulna_node *function = ulna_single_use_made_by(gate.x, ULNA_OP_UNARY);
        ulna_unary_kind kind;
        if (works_on_floats(function) &&
            match_gate(function, p.scale * gate.scale, p.scale * gate.shift, x, &kind))
            return ulna_replace_by_unary(r, node, kind, 0, 0, x);
    }
    return false;
}

/* A clamp to [0, h] that is then divided by h, or one to [0, 1] of something scaled or shifted. */
static bool recognize_hard_sigmoid(ulna_rewriter *r, ulna_node *node) {
    ulna_affine after = {.scale = 1};
    const ulna_node *clamp =
        ulna_match_affine(node, &after) ? ulna_single_use_producer(after.x) : node;
    if (!ulna_is_unary(clamp, ULNA_UNARY_CLAMP) || !works_on_floats(clamp))
        return false;
    const ulna_unary_attrs *bounds = clamp->attrs;
    double scale = clamp == node ? 1 : after.scale;
    ulna_affine before = strip_affines(clamp->inputs[0]);
    if (!isnormal((float)(before.scale * scale)) || !isfinite((float)(before.shift * scale)))
        return false;
    if (bounds->alpha != 0 || scale <= 0 || !ulna_is_close(scale * bounds->beta, 1) ||
        (clamp == node ? before.x == clamp->inputs[0] : after.shift != 0))
        return false;
    return ulna_replace_by_unary(r, node, ULNA_UNARY_HARD_SIGMOID, before.scale * scale,
                                 before.shift * scale, before.x);
}

/* max(x, alpha * x) */
static bool recognize_leaky_relu(ulna_rewriter *r, ulna_node *node) {
    for (size_t slot = 0; slot < 2; slot++) {
        ulna_affine leak;
        if (ulna_match_affine(node->inputs[slot]->producer, &leak) && leak.shift == 0 &&
            leak.x == node->inputs[1 - slot] && leak.scale > 0 && leak.scale < 1)
            return ulna_replace_by_unary(r, node, ULNA_UNARY_LEAKY_RELU, leak.scale, 0, leak.x);
    }
    return false;
}

static bool is_clamp_of(const ulna_node *node, float low, float high) {
    const ulna_unary_attrs *bounds = ulna_is_unary(node, ULNA_UNARY_CLAMP) ? node->attrs : NULL;
    return bounds && works_on_floats(node) && bounds->alpha == low && bounds->beta == high;
}

/* The factor k if the tensor is k * min(x, 0), and otherwise 0. The spelling x - |x| is NaN at
 * infinity, so it counts only if `allows_difference`. */
static double share_of_negative_part(const ulna_tensor *tensor, const ulna_tensor *x,
                                     bool allows_difference) {
    const ulna_node *node = tensor->producer;
    if (is_clamp_of(node, -INFINITY, 0))
        return node->inputs[0] == x;
    if (is_clamp_of(node, 0, INFINITY))
        return is_polynomial(node->inputs[0], x, (polynomial){{0, -1}}) ? -1 : 0;
    if (!ulna_is_binary(node, ULNA_BINARY_SUB) || node->inputs[0] != x)
        return 0;
    const ulna_node *absolute = node->inputs[1]->producer;
    bool matches = ulna_is_unary(absolute, ULNA_UNARY_ABS) && absolute->inputs[0] == x &&
                   works_on_floats(node) && works_on_floats(absolute);
    return matches && allows_difference ? 2 : 0;
}

/* max(x, 0) + slope * min(x, 0), where input `slot` is the first term. */
static bool recognize_prelu(ulna_rewriter *r, ulna_node *node, size_t slot) {
    const ulna_node *relu = node->inputs[slot]->producer;
    ulna_tensor *term = node->inputs[1 - slot];
    product p = {.scale = ulna_is_binary(node, ULNA_BINARY_SUB) ? -1 : 1};
    if (!is_clamp_of(relu, 0, INFINITY) || !factorize(ulna_single_use_producer(term), term, &p, 0))
        return false;
    ulna_tensor *x = relu->inputs[0];
    int part = p.count == 2 && p.factors[0]->is_constant;
    ulna_tensor *slope = p.factors[1 - part];
    /* A convolution or matmul gives no finite result for an infinity either, so before one the NaN
     * does not matter. */
    bool is_inner = ulna_feeds_conv_or_matmul(node->outputs[0]);
    double scale = p.scale * share_of_negative_part(p.factors[part], x, is_inner);
    if (!isnormal((float)scale) || (slope && !ulna_is_finite_constant(slope)))
        return false;
    ulna_tensor *factor = ulna_build_scalar(&r->b, x->type, scale);
    slope = slope ? multiply(&r->b, slope, factor) : factor;
    return ULNA_REPLACE(r, node, ULNA_OP_BINARY, &(ulna_binary_attrs){ULNA_BINARY_PRELU}, x, slope);
}

bool ulna_recognize_activation(ulna_rewriter *r, ulna_node *node) {
    /* Constants are matched and kept as float32. */
    if (!works_on_floats(node) || node->outputs[0]->type == ULNA_FLOAT64)
        return false;
    if (ulna_is_binary(node, ULNA_BINARY_MAX))
        return recognize_leaky_relu(r, node);
    bool adds = ulna_is_binary(node, ULNA_BINARY_ADD);
    if (((adds || ulna_is_binary(node, ULNA_BINARY_SUB)) && recognize_prelu(r, node, 0)) ||
        (adds && recognize_prelu(r, node, 1)))
        return true;
    return recognize_gated(r, node) || recognize_hard_sigmoid(r, node);
}
