/* The operators of ai.onnx.ml that prepare features and pick from results. */
#include "formats/onnx/ml/scores.h"

static ulna_tensor *lower_scaler(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = as_working_float(b, n->inputs[0]);
    ulna_tensor *offset = cast_like(b, ulna_onnx_unless_empty(ulna_onnx_floats(n, "offset")), x);
    ulna_tensor *scale = cast_like(b, ulna_onnx_unless_empty(ulna_onnx_floats(n, "scale")), x);
    x = offset ? subtract(b, x, offset) : x;
    return cast(b, scale ? multiply(b, x, scale) : x, ULNA_FLOAT32);
}

static ulna_tensor *lower_normalizer(ulna_onnx_node *n) {
    /* clang-format off */
    enum { MAX, L1, L2 };
    /* clang-format on */
    ulna_builder *b = n->b;
    const int kind = ULNA_ONNX_CHOICE(n, "norm", "MAX", "L1", "L2");
    ulna_tensor *x = cast(b, n->inputs[0], ULNA_FLOAT32);
    ulna_tensor *terms =
        kind == MAX ? x : unary(b, kind == L1 ? ULNA_UNARY_ABS : ULNA_UNARY_SQUARE, x);
    ulna_tensor *norms =
        reduce_axis(b, kind == MAX ? ULNA_REDUCE_MAX : ULNA_REDUCE_SUM, terms, -1, true);
    norms = kind == L2 ? unary(b, ULNA_UNARY_SQRT, norms) : norms;
    return divide(
        b, x, choose(b, with_number(b, ULNA_BINARY_EQUAL, norms, 0), number_like(b, x, 1), norms));
}

static ulna_tensor *lower_binarizer(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0];
    return cast_like(n->b,
                     with_number(n->b, ULNA_BINARY_GREATER, as_working_float(n->b, x),
                                 ulna_onnx_float(n, "threshold", 0)),
                     x);
}

static ulna_tensor *lower_imputer(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    ulna_tensor *floats = ulna_onnx_floats(n, "imputed_value_floats");
    ulna_tensor *integers = ulna_onnx_ints(n, "imputed_value_int64s");
    const float missing_float = ulna_onnx_float(n, "replaced_value_float", 0);
    const int64_t missing_integer = ulna_onnx_int64(n, "replaced_value_int64", 0);
    const bool is_float = ulna_type_is_float(x->type);
    ulna_tensor *values = is_float ? floats : integers;
    if (count_of(values) == 0)
        return ulna_onnx_invalid(n, "it has no values for %s", ulna_type_name(x->type));
    ulna_tensor *is_missing = !is_float ? equal(b, x, cast_like(b, integer(b, missing_integer), x))
                              : isnan(missing_float)
                                  ? unary(b, ULNA_UNARY_IS_NAN, x)
                                  : with_number(b, ULNA_BINARY_EQUAL, x, missing_float);
    return choose(b, is_missing, cast_like(b, values, x), x);
}

static ulna_tensor *lower_extractor(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0];
    if (ulna_onnx_rank(n, x) == 1)
        x = unsqueeze(n->b, x, 0);
    return gather(n->b, x, -1, as_vector(n->b, n->inputs[1]));
}

static ulna_tensor *lower_vectorizer(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *widths = ulna_onnx_ints(n, "inputdimensions");
    ulna_tensor **parts = ulna_onnx_tensor_list(n, n->input_count);
    for (size_t i = 0; i < n->input_count && !ulna_onnx_failed(n); i++) {
        if (!n->inputs[i] || count_of(widths) != (int64_t)n->input_count)
            return ulna_onnx_invalid(n, "inputdimensions does not fit its inputs");
        ulna_tensor *x = as_matrix(b, n->inputs[i], ulna_onnx_rank(n, n->inputs[i]) > 1);
        parts[i] = pad_or_crop(b, cast(b, x, ULNA_FLOAT32), ULNA_INTEGERS(b, 1),
                               slice(b, widths, 0, (int64_t)i, (int64_t)i + 1), NULL);
    }
    return concat_list(b, 1, parts, n->input_count);
}

static ulna_tensor *lower_one_hot_encoder(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_onnx_require(n, "cats_int64s");
    ulna_tensor *matches = equal(b, unsqueeze(b, cast(b, n->inputs[0], ULNA_INT64), -1),
                                 ulna_onnx_ints(n, "cats_int64s"));
    if (!ulna_onnx_flag(n, "zeros", true))
        assert_that(b, reduce_axis(b, ULNA_REDUCE_MAX, matches, -1, false),
                    "a category is unknown");
    return cast(b, matches, ULNA_FLOAT32);
}

/* The keys or values of a LabelEncoder, in whichever attribute they are. */
static ulna_tensor *read_table(const ulna_onnx_node *n, const char *const names[3]) {
    ulna_tensor *table = ulna_onnx_ints(n, names[0]);
    table = table ? table : ulna_onnx_floats(n, names[1]);
    table = table ? table : ulna_onnx_tensor(n, names[2]);
    return table ? as_vector(n->b, table) : ulna_onnx_unsupported(n, "strings are not supported");
}

static ulna_tensor *lower_label_encoder(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *keys =
        read_table(n, (const char *[]){"keys_int64s", "keys_floats", "keys_tensor"});
    ulna_tensor *values =
        read_table(n, (const char *[]){"values_int64s", "values_floats", "values_tensor"});
    ulna_onnx_skip(n, "default_string");
    ulna_tensor *for_integers = integer(b, ulna_onnx_int64(n, "default_int64", -1));
    ulna_tensor *for_floats =
        ulna_build_scalar(b, ULNA_FLOAT32, ulna_onnx_float(n, "default_float", -0.0F));
    ulna_tensor *fallback = ulna_onnx_tensor(n, "default_tensor");
    if (!fallback)
        fallback = ulna_type_is_float(type_of(values)) ? for_floats : for_integers;
    if (count_of(keys) != count_of(values))
        return ulna_onnx_invalid(n, "its keys and values differ in number");

    ulna_tensor *x = unsqueeze(b, n->inputs[0], -1), *matches = equal(b, x, keys);
    if (ulna_type_is_float(type_of(x)))
        matches = binary(b, ULNA_BINARY_OR, matches,
                         binary(b, ULNA_BINARY_AND, unary(b, ULNA_UNARY_IS_NAN, x),
                                unary(b, ULNA_UNARY_IS_NAN, keys)));
    ulna_tensor *places =
        zero_unless(b, matches, integer_range(b, 1, integer(b, count_of(keys) + 1)));
    return gather(b, CONCAT(b, 0, as_vector(b, cast_like(b, fallback, values)), values), 0,
                  reduce_axis(b, ULNA_REDUCE_MAX, places, -1, false));
}

/* Ulna has no maps, so the scores stay a matrix, with a column for each label in order. */
static ulna_tensor *lower_zip_map(ulna_onnx_node *n) {
    ulna_onnx_skip(n, "classlabels_int64s");
    ulna_onnx_skip(n, "classlabels_strings");
    return n->inputs[0];
}

const ulna_onnx_row ulna_onnx_feature_rows[] = {
    {"ai.onnx.ml:ArrayFeatureExtractor", lower_extractor, 2, 2, 0},
    {"ai.onnx.ml:Binarizer", lower_binarizer, 1, 1, 0},
    {"ai.onnx.ml:FeatureVectorizer", lower_vectorizer, 1, ULNA_VARIADIC, 0},
    {"ai.onnx.ml:Imputer", lower_imputer, 1, 1, 0},
    {"ai.onnx.ml:LabelEncoder", lower_label_encoder, 1, 1, 0},
    {"ai.onnx.ml:Normalizer", lower_normalizer, 1, 1, 0},
    {"ai.onnx.ml:OneHotEncoder", lower_one_hot_encoder, 1, 1, 0},
    {"ai.onnx.ml:Scaler", lower_scaler, 1, 1, 0},
    {"ai.onnx.ml:ZipMap", lower_zip_map, 1, 1, 0},
    {0},
};
