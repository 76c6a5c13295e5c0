/* The operator set. Each family's header lists its operators as
 *
 *     NAME(input, optional_input?) -> output
 *
 * with their attributes. These rules hold throughout:
 * - Images are channels-last: [batch, spatial axes..., channels].
 * - Arithmetic is on real numbers. A quantized operand is dequantized, and a quantized result is
 *   rounded to nearest (ties to even) and saturated. Plain integers are exact and wrap around.
 * - An output that was not declared has the type and quantization of the first input, unless the
 *   operator says otherwise.
 * - A negative axis counts from the end. Axes, sizes and indices may have any integer type.
 * - Attribute structs hold only 32-bit fields, and grow at their end.
 */
#ifndef ULNA_OPS_H
#define ULNA_OPS_H

#include <ulna/ops/control.h>
#include <ulna/ops/detection.h>
#include <ulna/ops/elementwise.h>
#include <ulna/ops/index.h>
#include <ulna/ops/layout.h>
#include <ulna/ops/matrix.h>
#include <ulna/ops/recurrent.h>
#include <ulna/ops/reduce.h>
#include <ulna/ops/sampling.h>
#include <ulna/ops/signal.h>
#include <ulna/ops/window.h>
#include <ulna/ulna.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of the ULNA_OP_ constants: a family in the high byte, and a member in the low. */
typedef int32_t ulna_op;

typedef enum ulna_attr_kind {
    ULNA_ATTR_INT = 0,
    ULNA_ATTR_FLOAT = 1,
    ULNA_ATTR_BOOL = 2,
    ULNA_ATTR_ENUM = 3,
    ULNA_ATTR_SUBGRAPH = 4,
    ULNA_ATTR_VARIABLE = 5,
} ulna_attr_kind;

/* A field of an attribute struct: `count` floats, or else `count` int32_t. */
typedef struct ulna_attr_info {
    const char *name;
    ulna_attr_kind kind;
    uint32_t offset;
    uint32_t count;
    const char *const *choices; /* an enum's names by value, ending in NULL */
} ulna_attr_info;

/* Lists the operators. Returns 0, which is no operator, past the last. */
ULNA_API ulna_op ulna_op_at(size_t index);
/* Such as "conv"; NULL if `op` is not an operator. */
ULNA_API const char *ulna_op_name(ulna_op op);
/* Lists an operator's attributes. Returns NULL past the last. */
ULNA_API const ulna_attr_info *ulna_op_attr(ulna_op op, size_t index);

#ifdef __cplusplus
}
#endif

#endif
