#include "formats/tosa/import/lowering.h"

#include "formats/tosa/tosa.h"
#include "graph/folding.h"

static const ulna_tosa_row *const tables[] = {
    ulna_tosa_window_rows, ulna_tosa_elementwise_rows, ulna_tosa_reduce_rows,
    ulna_tosa_layout_rows, ulna_tosa_sampling_rows,    ulna_tosa_control_rows,
};

const ulna_tosa_row *ulna_tosa_row_of(ulna_tosa_op op) {
    for (size_t i = 0; i < ULNA_COUNT_OF(tables); i++)
        for (const ulna_tosa_row *row = tables[i]; row->op; row++)
            if (row->op == op)
                return row;
    return NULL;
}

const char *ulna_tosa_operator_at(size_t index) {
    for (ulna_tosa_op op = TOSA_ARGMAX; op < TOSA_OP_END; op++)
        if (ulna_tosa_row_of(op) && index-- == 0)
            return ulna_tosa_op_name(op);
    return NULL;
}

/* Attributes and constant operands */

bool ulna_tosa_expect_rank(const ulna_tosa_node *n, size_t input, int rank) {
    const ulna_shape *shape = &n->operands[input]->shape;
    if (shape->rank != rank)
        ulna_tosa_invalid(n, "input %zu must have rank %d, not the shape %s", input, rank,
                          ulna_shape_text(shape).text);
    return !ulna_tosa_failed(n);
}

int32_t ulna_tosa_axis(const ulna_tosa_node *n) {
    int32_t axis = (int32_t)ulna_fb_signed(n->attrs, 0, 4);
    if (axis >= 0 && axis < n->inputs[0]->shape.rank)
        return axis;
    ulna_tosa_invalid(n, "the shape %s has no axis %d", ulna_shape_text(&n->inputs[0]->shape).text,
                      axis);
    return 0;
}

int ulna_tosa_choice(const ulna_tosa_node *n, size_t slot, const char *what, int last) {
    int64_t choice = ulna_fb_signed(n->attrs, slot, 4);
    if (choice >= 1 && choice <= last)
        return (int)choice;
    ulna_tosa_invalid(n, "%s cannot be %" PRId64, what, choice);
    return 1;
}

bool ulna_tosa_ignores_nan(const ulna_tosa_node *n, size_t slot) {
    return ulna_type_is_float(n->inputs[0]->type) &&
           ulna_tosa_choice(n, slot, "nan_mode", TOSA_IGNORE_NAN) == TOSA_IGNORE_NAN;
}

void ulna_tosa_ints(const ulna_tosa_node *n, size_t slot, const char *what, int32_t lowest,
                    size_t count, int32_t *values) {
    ulna_fb_vector list = ulna_fb_scalars(n->attrs, slot, 4);
    if (list.count != count)
        ulna_tosa_invalid(n, "%s must have %zu entries, not %zu", what, count, list.count);
    for (size_t i = 0; i < count; i++) {
        int64_t value = i < list.count ? ulna_fb_signed_at(list, i) : lowest;
        if (value < lowest)
            ulna_tosa_invalid(n, "%s cannot be %" PRId64, what, value);
        values[i] = (int32_t)ulna_max(value, lowest);
    }
}

static bool expect_constant(const ulna_tosa_node *n, size_t input, const char *what, int count) {
    ulna_tensor *x = n->inputs[input];
    if (!ulna_build_fold(n->b, x))
        ulna_build_fail(n->b, ULNA_ERROR_UNSUPPORTED,
                        "%s must be a constant: Ulna lacks the extension EXT-DYNAMIC", what);
    else if (!ulna_shape_equal(&x->shape, &(ulna_shape){1, {count}}))
        ulna_tosa_invalid(n, "%s must have the shape [%d], not %s", what, count,
                          ulna_shape_text(&x->shape).text);
    return !ulna_tosa_failed(n);
}

void ulna_tosa_constants(const ulna_tosa_node *n, size_t input, const char *what, int count,
                         int64_t *values) {
    bool is_readable = expect_constant(n, input, what, count);
    ulna_value value = ulna_tensor_value(n->inputs[input]);
    for (int i = 0; i < count; i++)
        values[i] = is_readable ? ulna_value_get_integer(&value, i) : 0;
}

int32_t ulna_tosa_zero_point(const ulna_tosa_node *n, size_t input) {
    double zero_point = 0;
    if (expect_constant(n, input, "a zero point", 1))
        ulna_tensor_scalar(n->inputs[input], &zero_point);
    if (zero_point == 0 || n->inputs[input]->type == ULNA_INT8)
        return (int32_t)zero_point;
    ulna_tosa_invalid(n, "the zero point of %s must be 0, not %g",
                      ulna_tosa_type_name(n->operands[input]->type), zero_point);
    return 0;
}

/* Tensors */

static ulna_quant centring(const int32_t *zero_point) {
    static const float one = 1;
    return (ulna_quant){.count = 1, .scales = &one, .zero_points = zero_point};
}

static ulna_tensor *recode(ulna_builder *b, ulna_tensor *x, ulna_type type, ulna_quant quant) {
    return ulna_type_is_float(type) ? x : relabel(b, x, type, &quant);
}

ulna_tensor *ulna_tosa_plain(ulna_builder *b, ulna_tensor *x, ulna_type type) {
    return recode(b, x, type, (ulna_quant){0});
}

ulna_tensor *ulna_tosa_centred(ulna_builder *b, ulna_tensor *x, ulna_type type,
                               int32_t zero_point) {
    return recode(b, x, type, ulna_type_bits(type) <= 16 ? centring(&zero_point) : (ulna_quant){0});
}

ulna_tensor *ulna_tosa_declare(ulna_builder *b, ulna_type type, int32_t zero_point) {
    ulna_quant quant = centring(&zero_point);
    bool is_centred = ulna_type_is_integer(type) && ulna_type_bits(type) <= 16;
    return ulna_build_declare(b, type, is_centred ? &quant : NULL);
}

ulna_type ulna_tosa_unsigned(ulna_type type) {
    return type == ULNA_INT8 ? ULNA_UINT8 : type == ULNA_INT16 ? ULNA_UINT16 : ULNA_UINT32;
}

ulna_tensor *ulna_tosa_reshaped(ulna_builder *b, ulna_tensor *x, ulna_shape shape) {
    if (b->status != ULNA_OK || !x->storage ||
        ulna_shape_count(&shape) != ulna_shape_count(&x->shape))
        return reshape(b, x, ulna_build_integers(b, shape.dims, (size_t)shape.rank));
    ulna_tensor_desc desc = ulna_tensor_describe(x);
    desc.shape = shape;
    return ulna_build_view(b, x, desc);
}

ulna_tensor *ulna_tosa_blank(ulna_builder *b, ulna_type type, ulna_shape shape, ulna_value *value) {
    ulna_tensor_desc desc = {sizeof desc, b->name, type, .shape = shape};
    ulna_tensor *x = NULL;
    *value = (ulna_value){.type = type, .shape = shape};
    if (b->status == ULNA_OK)
        b->status = ulna_graph_add_blank_constant(b->graph, &desc, &x, &value->data, b->error);
    return b->status == ULNA_OK ? x : NULL;
}

ulna_tensor *ulna_tosa_replace_nan(ulna_builder *b, ulna_tensor *x, ulna_tensor *replacement) {
    return choose(b, unary(b, ULNA_UNARY_IS_NAN, x), replacement, x);
}
