/* TOSA 1.x: its types and operators, and the slots of its FlatBuffer's tables. */
#ifndef ULNA_FORMATS_TOSA_SCHEMA_H
#define ULNA_FORMATS_TOSA_SCHEMA_H

#include "base/status.h"

#define ULNA_TOSA_IDENTIFIER "TOSA"
#define TOSA_MAX_RANK 6 /* at level 8K */

typedef enum ulna_tosa_type {
    TOSA_BOOL = 1,
    TOSA_INT4,
    TOSA_INT8,
    TOSA_INT16,
    TOSA_INT32,
    TOSA_INT48,
    TOSA_FP32,
    TOSA_FP16,
    TOSA_BF16,
    TOSA_SHAPE,
} ulna_tosa_type;

/* Each operator in the order of its code, with its signatures. These list the inputs' types and,
 * after '>', the outputs': o is bool; n, b, s, i and l are integers of 4, 8, 16, 32 and 48 bits; f,
 * h and g are fp32, fp16 and bf16; x is a shape. T is one type from the second string, and '+'
 * repeats a letter. An operator with no signature takes anything. */
/* clang-format off */
#define ULNA_TOSA_OPERATORS(X) \
    X(ARGMAX, "T>i", "bsfhg") \
    X(AVG_POOL2D, "TTT>T", "bsfhg") \
    X(CONV2D, "bbibb>i bnibn>i sblsb>l TTTTT>T", "fhg") \
    X(CONV3D, "bbibb>i bnibn>i sblsb>l TTTTT>T", "fhg") \
    X(DEPTHWISE_CONV2D, "bbibb>i bnibn>i sblsb>l TTTTT>T", "fhg") \
    X(FFT2D, "ff>ff", "") \
    X(MATMUL, "bbbb>i ssss>l hhhh>h TTTT>f", "fhg") \
    X(MAX_POOL2D, "T>T", "bsfhg") \
    X(RFFT2D, "f>ff", "") \
    X(TRANSPOSE_CONV2D, "bbibb>i bnibn>i sblsb>l TTTTT>T", "fhg") \
    X(CLAMP, "T>T", "bsfhg") \
    X(ERF, "T>T", "fhg") \
    X(SIGMOID, "T>T", "fhg") \
    X(TANH, "T>T", "fhg") \
    X(ADD, "TT>T", "ifhg") \
    X(ARITHMETIC_RIGHT_SHIFT, "TT>T", "bsi") \
    X(BITWISE_AND, "TT>T", "bsi") \
    X(BITWISE_OR, "TT>T", "bsi") \
    X(BITWISE_XOR, "TT>T", "bsi") \
    X(INTDIV, "ii>i", "") \
    X(LOGICAL_AND, "oo>o", "") \
    X(LOGICAL_LEFT_SHIFT, "TT>T", "bsi") \
    X(LOGICAL_RIGHT_SHIFT, "TT>T", "bsi") \
    X(LOGICAL_OR, "oo>o", "") \
    X(LOGICAL_XOR, "oo>o", "") \
    X(MAXIMUM, "TT>T", "ifhg") \
    X(MINIMUM, "TT>T", "ifhg") \
    X(MUL, "bbb>i ssb>i TTb>T", "ifhg") \
    X(POW, "TT>T", "fhg") \
    X(SUB, "TT>T", "ifhg") \
    X(TABLE, "bb>b ss>i", "") \
    X(ABS, "T>T", "ifhg") \
    X(BITWISE_NOT, "T>T", "bsi") \
    X(CEIL, "T>T", "fhg") \
    X(CLZ, "i>i", "") \
    X(COS, "T>T", "fhg") \
    X(EXP, "T>T", "fhg") \
    X(FLOOR, "T>T", "fhg") \
    X(LOG, "T>T", "fhg") \
    X(LOGICAL_NOT, "o>o", "") \
    X(NEGATE, "TTT>T", "bsifhg") \
    X(RECIPROCAL, "T>T", "fhg") \
    X(RSQRT, "T>T", "fhg") \
    X(SIN, "T>T", "fhg") \
    X(SELECT, "oTT>T", "obsifhg") \
    X(EQUAL, "TT>o", "ifhg") \
    X(GREATER, "TT>o", "ifhg") \
    X(GREATER_EQUAL, "TT>o", "ifhg") \
    X(REDUCE_ALL, "o>o", "") \
    X(REDUCE_ANY, "o>o", "") \
    X(REDUCE_MAX, "T>T", "bsifhg") \
    X(REDUCE_MIN, "T>T", "bsifhg") \
    X(REDUCE_PRODUCT, "T>T", "fhg") \
    X(REDUCE_SUM, "T>T", "ifhg") \
    X(CONCAT, "T+>T", "obsifhg") \
    X(PAD, "TxT>T", "obsifhg") \
    X(RESHAPE, "Tx>T", "obsifhg") \
    X(REVERSE, "T>T", "obsifhg") \
    X(SLICE, "Txx>T", "obsifhg") \
    X(TILE, "Tx>T", "obsifhg") \
    X(TRANSPOSE, "T>T", "obsifhg") \
    X(GATHER, "Ti>T", "obsifhg") \
    X(SCATTER, "TiT>T", "obsifhg") \
    X(RESIZE, "bxxx>i sxxx>l Txxx>T", "bsfhg") \
    X(CAST, "T>o T>b T>s T>i T>f T>h T>g", "obsifhg") \
    X(RESCALE, "TibTb>b TibTs>s TibTi>i TsbTb>b TsbTs>s TsbTi>i", "bsil") \
    X(CONST, ">T", "onbsilfhg") \
    X(IDENTITY, "T>T", "onbsilfhg") \
    X(CUSTOM, "", "") \
    X(COND_IF, "", "") \
    X(WHILE_LOOP, "", "") \
    X(VARIABLE, "", "") \
    X(VARIABLE_WRITE, "T>T", "obsifhg") \
    X(VARIABLE_READ, "T>T", "obsifhg") \
    X(CONST_SHAPE, ">x", "") \
    X(MATMUL_T_BLOCK_SCALED, "", "") \
    X(CAST_FROM_BLOCK_SCALED, "", "") \
    X(CAST_TO_BLOCK_SCALED, "", "") \
    X(DIM, "T>x", "obsifhg") \
    X(CONCAT_SHAPE, "x+>x", "") \
    X(ADD_SHAPE, "xx>x", "") \
    X(SUB_SHAPE, "xx>x", "") \
    X(MUL_SHAPE, "xx>x", "") \
    X(SLICE_SHAPE, "", "") \
    X(EXP2_SHAPE, "", "") \
    X(LOG2_CEIL_SHAPE, "", "") \
    X(LOG2_FLOOR_SHAPE, "", "") \
    X(MAX_SHAPE, "xx>x", "") \
    X(MIN_SHAPE, "xx>x", "") \
    X(MOD_SHAPE, "xx>x", "") \
    X(DIV_CEIL_SHAPE, "", "") \
    X(DIV_FLOOR_SHAPE, "xx>x", "") \
    X(ASSERT_EQUAL_SHAPE, "", "") \
    X(CONV2D_BLOCK_SCALED, "", "") \
    X(MAX_POOL2D_ADAPTIVE, "", "") \
    X(AVG_POOL2D_ADAPTIVE, "", "") \
    X(RESHAPE_BLOCK_SCALED, "", "") \
    X(ROW_GATHER_BLOCK_SCALED, "", "") \
    X(ROW_GATHER, "", "") \
    X(MATMUL_T, "", "") \
    X(ARGMIN, "", "")
/* clang-format on */

/* An operator's code is also that of its table of attributes. */
typedef enum ulna_tosa_op {
    TOSA_NO_OP,
#define ULNA_TOSA_CODE(name, signatures, types) TOSA_##name,
    ULNA_TOSA_OPERATORS(ULNA_TOSA_CODE) TOSA_OP_END
#undef ULNA_TOSA_CODE
} ulna_tosa_op;

enum {
    TOSA_NEAREST = 1,
    TOSA_BILINEAR,
};

enum {
    TOSA_PROPAGATE_NAN = 1,
    TOSA_IGNORE_NAN,
};

enum {
    TOSA_SINGLE_ROUND = 1,
    TOSA_INEXACT_ROUND,
    TOSA_DOUBLE_ROUND,
};

/* Slots */

enum {
    TOSA_GRAPH_VERSION,
    TOSA_GRAPH_REGIONS,
};

enum {
    TOSA_VERSION_MAJOR,
    TOSA_VERSION_MINOR,
};

/* Regions, blocks, tensors and shapes all begin with their name. */
enum {
    TOSA_NAME,
    TOSA_REGION_BLOCKS,
};

enum {
    TOSA_BLOCK_OPERATORS = 1,
    TOSA_BLOCK_TENSORS,
    TOSA_BLOCK_INPUTS,
    TOSA_BLOCK_OUTPUTS,
    TOSA_BLOCK_SHAPES,
};

enum {
    TOSA_OPERATOR_CODE,
    TOSA_OPERATOR_ATTRIBUTES_KIND,
    TOSA_OPERATOR_ATTRIBUTES,
    TOSA_OPERATOR_INPUTS,
    TOSA_OPERATOR_OUTPUTS,
};

enum {
    TOSA_TENSOR_SHAPE = 1,
    TOSA_TENSOR_TYPE,
    TOSA_TENSOR_DATA,
    TOSA_TENSOR_IS_VARIABLE,
    TOSA_TENSOR_IS_UNRANKED,
    TOSA_TENSOR_VARIABLE_NAME,
    TOSA_TENSOR_OFFSET,
    TOSA_TENSOR_SIZE,
    TOSA_TENSOR_SCALE_TYPE,
};

enum {
    TOSA_RESCALE_SCALE32,
    TOSA_RESCALE_ROUNDING,
    TOSA_RESCALE_PER_CHANNEL,
    TOSA_RESCALE_INPUT_UNSIGNED,
    TOSA_RESCALE_OUTPUT_UNSIGNED,
};

enum {
    TOSA_SHAPE_LENGTH = 1,
    TOSA_SHAPE_DATA,
};

const char *ulna_tosa_op_name(ulna_tosa_op op);
/* Also for the types that Ulna lacks. */
const char *ulna_tosa_type_name(uint64_t type);
/* What holds such elements in Ulna, or ULNA_TYPE_UNKNOWN. */
ulna_type ulna_type_from_tosa(uint64_t type);

/* `types` has those of the inputs, then those of the outputs. */
ulna_status ulna_tosa_check_types(ulna_tosa_op op, const ulna_tosa_type *types, size_t input_count,
                                  size_t output_count, ulna_error *error);

/* How RESIZE samples one axis: output i falls at input (i * stride + offset) / unit. */
typedef struct ulna_tosa_sampling {
    int64_t unit, stride, offset, border;
} ulna_tosa_sampling;

/* Is it within TOSA's limits, and does it give so many outputs? */
bool ulna_tosa_sampling_is_valid(const ulna_tosa_sampling *s, int64_t inputs, int64_t outputs);
/* The two inputs that an output lies between, and its distance from the first in units. */
typedef struct ulna_tosa_sample {
    int64_t before, after, distance;
} ulna_tosa_sample;
ulna_tosa_sample ulna_tosa_sample_at(const ulna_tosa_sampling *s, int64_t inputs, int64_t output);

static inline int64_t ulna_tosa_nearest(const ulna_tosa_sampling *s, ulna_tosa_sample sample) {
    return 2 * sample.distance >= s->unit ? sample.after : sample.before;
}

#endif
