/* Matmuls, with constant weights ("dense") or with two computed operands. */
#include "backends/opencl/gemm/gemm.h"
#include "backends/opencl/gemm/normalization.h"
#include "backends/opencl/gemm/siblings.h"
#include "backends/opencl/precision.h"
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rows.h"
#include "backends/opencl/steps/rules.h"
#include "graph/match.h"
#include "ops/support/broadcast.h"
#include "ops/support/magnitudes.h"

/* An operand as a stack of matrices, whose lines are the rows of a or the columns of b. */
typedef struct stack {
    ulna_shape batch;
    int64_t lines, depth;
    int64_t line_stride, depth_stride;
} stack;

static stack stack_of(ulna_shape shape, bool depth_is_last) {
    int64_t last = ulna_shape_last(&shape);
    if (shape.rank == 1)
        return (stack){.lines = 1, .depth = last, .line_stride = last, .depth_stride = 1};
    int64_t before_last = shape.dims[shape.rank - 2];
    shape.rank -= 2;
    return depth_is_last ? (stack){shape, before_last, last, last, 1}
                         : (stack){shape, last, before_last, 1, last};
}

static ocl_matrices matrices_of(ocl_operand operand, const stack *s, const ulna_shape *batch) {
    ulna_strides strides = ulna_broadcast_strides(&s->batch, batch->rank);
    for (int axis = 0; axis < batch->rank; axis++)
        strides.of[axis] *= s->lines * s->depth;
    return (ocl_matrices){operand, ocl_view_of(batch, strides, 0), s->line_stride, s->depth_stride};
}

static ulna_status launch_matmul(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_matmul_attrs *attrs = node->attrs;
    const ocl_weights *weights = list->step->weights;
    stack a = stack_of(ocl_shape_of(list, node->inputs[0]), !attrs->transpose_a);
    stack b = stack_of(ocl_shape_of(list, node->inputs[1]), attrs->transpose_b);
    ocl_operand x = weights ? ocl_input_for_weights(list) : ocl_operand_of(list, node->inputs[0]);
    ulna_lines rows = {ulna_shape_count(&a.batch) * a.lines, a.depth, a.depth_stride};
    ULNA_TRY(ocl_quantize_dynamically(list, attrs->dynamic_range, rows, &x));

    ulna_shape batch;
    ULNA_TRY(ulna_broadcast_shapes(&a.batch, &b.batch, &batch, list->error));
    if (weights) {
        const ulna_shape result = ocl_epilogue_shape(list);
        a.lines = ulna_shape_count(&result) / b.lines;
        a.line_stride = a.lines > rows.count ? 0 : a.line_stride;
        a.batch.rank = batch.rank = 0;
    }
    int64_t batches = ulna_shape_count(&batch);
    ocl_gemm gemm = {
        .batches = batches,
        .rows = a.lines,
        .columns = b.lines,
        .channels = a.depth,
        .x = matrices_of(x, &a, &batch),
        .w = matrices_of(ocl_operand_of(list, node->inputs[1]), &b, &batch),
        .y = {.starts = ocl_stack_of(batches, a.lines * b.lines), b.lines, 1},
        .weights = weights,
        .normalization = list->step->normalization ? list->step->normalization->attrs : NULL,
    };
    if (list->step->sibling_count > 0) {
        gemm.batches = (int64_t)list->step->sibling_count;
        gemm.x.starts = gemm.y.starts = ocl_stack_of(gemm.batches, 0);
    }
    const float scale = gemm.x.operand.scale * gemm.w.operand.scale;
    if (!weights && node->inputs[0]->quant.count > 0 && node->inputs[1]->quant.count > 0) {
        gemm.x.operand.scale = gemm.w.operand.scale = 1;
        gemm.factor = &scale;
        if (!ulna_float_sums_suffice(node, a.depth))
            gemm.largest_term = ulna_largest_centred_value(node->inputs[0]) *
                                ulna_largest_centred_value(node->inputs[1]);
    }
    if (!weights) {
        gemm.addend = ocl_operand_of(list, node->inputs[2]);
        gemm.addend_view = ocl_stack_of(batches * a.lines, 0);
        ocl_view_add(&gemm.addend_view, b.lines, 1);
    }
    return ocl_add_gemm(list, &gemm);
}

/* An f32 cannot hold even one product of two int16 exactly, so only sums with an 8-bit operand can
 * be carried. */
static ulna_status supports_matmul(const ulna_node *node, ulna_error *reason) {
    const ulna_tensor *a = node->inputs[0], *b = node->inputs[1];
    const bool transposes = ((const ulna_matmul_attrs *)node->attrs)->transpose_a;
    const int64_t depth = a->shape.rank < 1                 ? ULNA_UNKNOWN
                          : transposes && a->shape.rank > 1 ? a->shape.dims[a->shape.rank - 2]
                                                            : ulna_shape_last(&a->shape);
    return ocl_check_sums(node, depth == ULNA_UNKNOWN ? OCL_MAX_ELEMENTS : depth,
                          ulna_type_bits(a->type) == 8 || ulna_type_bits(b->type) == 8, reason);
}

const ocl_rule ocl_matmul_rule = {
    .kernel = "matmul", .reads = 7, .supports = supports_matmul, .add_launches = launch_matmul};

static int64_t locate(const void *context, int64_t batch, int64_t k) {
    (void)batch;
    return k * ((const stack *)context)->depth_stride;
}

static stack weights_of(const ulna_node *node) {
    return stack_of(node->inputs[1]->shape, ((const ulna_matmul_attrs *)node->attrs)->transpose_b);
}

static ocl_filters filters_of(const stack *b) {
    return (ocl_filters){
        .batches = 1,
        .depth = b->depth,
        .columns = b->lines,
        .phases = 1,
        .channels = b->depth,
        .column_stride = b->line_stride,
        .column_axis_length = b->lines,
        .locate = locate,
        .context = b,
    };
}

static ulna_status supports_dense(const ulna_node *node, ulna_error *reason) {
    stack b = weights_of(node);
    ocl_filters filters = filters_of(&b);
    return ocl_check_sums(node, b.depth, ocl_can_centre(node->inputs[1], &filters), reason);
}

/* Siblings are a batch of matrices, so they must differ only in their numbers. */
static bool are_alike(const ulna_node *first, const ulna_node *other) {
    const ulna_matmul_attrs *a = first->attrs, *b = other->attrs;
    const ulna_tensor *weights = first->inputs[1];
    return a->transpose_b == b->transpose_b && a->dynamic_range == b->dynamic_range &&
           ulna_is_float(first->inputs[0]) && ulna_is_float(first->outputs[0]) &&
           ulna_is_float(other->outputs[0]) && ulna_is_float(weights) &&
           weights->type == other->inputs[1]->type &&
           ulna_shape_equal(&weights->shape, &other->inputs[1]->shape);
}

/* The kernel multiplies x before it is normalized. That is as good only if x is f16 already, whose
 * sums and squares are far from the limits of f32. */
static bool can_normalize(const ocl_step *step, const ocl_compiler *compiler) {
    const ulna_node *node = step->node, *norm = ulna_made_by(step->x, ULNA_OP_NORMALIZE);
    const int64_t depth = weights_of(node).depth;
    return norm && step->backend->fast_math &&
           ocl_stored_type(compiler, norm->inputs[0]) == ULNA_FLOAT16 &&
           ulna_is_float(node->inputs[1]) && ulna_dynamic_range_of(node) == ULNA_DYNAMIC_NONE &&
           depth % OCL_TENSOR_CORE_K_BLOCK == 0 && ocl_suits_tensor_cores(step, depth);
}

static bool fuse_dense(ocl_step *step, const ocl_compiler *compiler) {
    const bool has_siblings = ocl_fuse_siblings(step, compiler, are_alike);
    if (can_normalize(step, compiler))
        ocl_fuse_normalization(step, compiler);
    return !has_siblings;
}

static ulna_status prepare_dense(ocl_step *step, const ocl_compiler *compiler) {
    stack b = weights_of(step->node);
    ocl_filters filters = filters_of(&b);
    filters.batches = ulna_max((int64_t)step->sibling_count, 1);
    ULNA_TRY(ocl_pack_weights(step, compiler, &filters));
    if (step->weights->is_for_tensor_cores)
        step->kernel = "dense_tensor_cores";
    return ULNA_OK;
}

const ocl_rule ocl_dense_rule = {
    .kernel = "dense",
    .reads = 1,
    .repeats_a_row = true,
    .supports = supports_dense,
    .fuse = fuse_dense,
    .prepare = prepare_dense,
    .add_launches = launch_matmul,
};
