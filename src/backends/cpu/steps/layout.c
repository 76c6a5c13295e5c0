/* The operators that only rearrange, such as CONCAT, SPLIT, SLICE and TRANSPOSE. One tensor, the
 * whole, holds each element of those on the other side, its parts. A part is made a view of the
 * whole where that is possible, and is otherwise copied. */
#include "backends/cpu/codings.h"
#include "backends/cpu/steps/elementwise/tabulate.h"
#include "backends/cpu/steps/move.h"
#include "backends/cpu/steps/steps.h"
#include "ops/layout/geometry.h"
#include "ops/support/operands.h"

typedef struct layout {
    const ulna_node *node;
    ulna_mover mover;
    bool is_concat;                   /* the parts are the inputs, and not the outputs */
    const ulna_lookup_table **tables; /* for each part: NULL unless it is requantized */
} layout;

/* Where a part's elements are on each side. The shape may split the part's own axes. */
typedef struct placement {
    ulna_shape shape;
    ulna_selection in_part, in_whole;
} placement;

typedef struct operands {
    ulna_value *const *parts;
    size_t count;
    const ulna_value *whole;
} operands;

static operands operands_of(const ulna_step_call *call) {
    if (((const layout *)call->compiled)->is_concat)
        return (operands){call->inputs, call->input_count, call->outputs[0]};
    return (operands){call->outputs, call->output_count, call->inputs[0]};
}

static ulna_byte_strides dense_strides(ulna_type type, const ulna_shape *shape) {
    return ulna_byte_strides_of(&(ulna_value){.type = type, .shape = *shape});
}

static void place_slice(placement *p, const ulna_step_call *call) {
    ulna_slice slice = ulna_slice_of(ulna_inputs_of(call));
    for (int axis = 0; axis < p->shape.rank; axis++) {
        p->in_whole.offset += slice.starts[axis] * p->in_whole.strides.of[axis];
        p->in_whole.strides.of[axis] *= slice.strides[axis];
    }
}

static void place_transposition(placement *p, const ulna_step_call *call, const ulna_node *node) {
    ulna_transposition t = ulna_transposition_of(node, ulna_inputs_of(call));
    ulna_type type = call->inputs[0]->type;
    bool splits_axes = node->op != ULNA_OP_TRANSPOSE;
    ulna_byte_strides strides = splits_axes ? dense_strides(type, &t.shape) : p->in_whole.strides;
    p->shape.rank = t.shape.rank;
    for (int axis = 0; axis < t.shape.rank; axis++) {
        p->shape.dims[axis] = t.shape.dims[t.order[axis]];
        p->in_whole.strides.of[axis] = strides.of[t.order[axis]];
    }
    if (splits_axes)
        p->in_part.strides = dense_strides(type, &p->shape);
}

/* Each axis becomes two: the repeats, and the input's own. */
static void place_tiles(placement *p, const ulna_value *x) {
    placement tiles = {.shape.rank = 2 * x->shape.rank};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int64_t length = x->shape.dims[axis], stride = p->in_part.strides.of[axis];
        tiles.shape.dims[2 * axis] = p->shape.dims[axis] / length;
        tiles.shape.dims[2 * axis + 1] = length;
        tiles.in_part.strides.of[2 * axis] = length * stride;
        tiles.in_part.strides.of[2 * axis + 1] = stride;
        tiles.in_whole.strides.of[2 * axis + 1] = p->in_whole.strides.of[axis];
    }
    *p = tiles;
}

/* `start` is where the part begins on the axis of a CONCAT or SPLIT, and is moved past it. */
static placement place(const ulna_step_call *call, const ulna_value *part, int64_t *start) {
    const ulna_node *node = ((const layout *)call->compiled)->node;
    const ulna_value *whole = operands_of(call).whole;
    placement p = {part->shape, {0, ulna_byte_strides_of(part)}, {0, ulna_byte_strides_of(whole)}};
    if (node->op == ULNA_OP_CONCAT || node->op == ULNA_OP_SPLIT) {
        int64_t given = node->op == ULNA_OP_SPLIT ? ulna_integer_at(call->inputs[1], 0)
                                                  : ((const ulna_concat_attrs *)node->attrs)->axis;
        int axis = ulna_axis_index(given, p.shape.rank);
        p.in_whole.offset = *start * p.in_whole.strides.of[axis];
        *start += p.shape.dims[axis];
    } else if (node->op == ULNA_OP_SLICE) {
        place_slice(&p, call);
    } else if (node->op == ULNA_OP_BROADCAST) {
        p.in_whole.strides = ulna_broadcast_byte_strides(whole, p.shape.rank);
    } else if (node->op == ULNA_OP_TILE) {
        place_tiles(&p, whole);
    } else {
        place_transposition(&p, call, node);
    }
    return p;
}

static ulna_status reshape(ulna_step_call *call) {
    const layout *l = call->compiled;
    operands o = operands_of(call);
    int64_t start = 0;
    for (size_t i = 0; i < o.count; i++) {
        placement p = place(call, o.parts[i], &start);
        if (!l->tables[i] && ulna_shape_equal(&p.shape, &o.parts[i]->shape))
            ulna_suggest_selection(call, o.parts[i], o.whole, &p.in_whole);
    }
    call->table_size = o.count * sizeof(ulna_move);
    return ULNA_OK;
}

static void schedule_moves(ulna_step_call *call) {
    const layout *l = call->compiled;
    operands o = operands_of(call);
    ulna_move *moves = call->table;
    int64_t start = 0;
    for (size_t i = 0; i < o.count; i++) {
        placement p = place(call, o.parts[i], &start);
        ulna_schedule_move(&moves[i], &p.shape, ulna_element_size(o.whole->type),
                           l->is_concat ? &p.in_whole : &p.in_part,
                           l->is_concat ? &p.in_part : &p.in_whole);
    }
}

static ulna_status run(ulna_step_call *call) {
    const layout *l = call->compiled;
    const ulna_move *moves = call->table;
    operands o = operands_of(call);
    ulna_mover mover = l->mover;
    for (size_t i = 0; i < o.count; i++) {
        const ulna_value *part = o.parts[i];
        if (part->size == 0 ||
            ulna_lies_at(part, o.whole, l->is_concat ? moves[i].to_offset : moves[i].from_offset))
            continue;
        mover.table = l->tables[i];
        ulna_run_move(call, &mover, &moves[i], (l->is_concat ? o.whole : part)->data,
                      (l->is_concat ? part : o.whole)->data);
    }
    return ULNA_OK;
}

static bool is_movable(const ulna_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (node->op != ULNA_OP_CONCAT && !ulna_codings_match(node->inputs[0], node->outputs[i]))
            return false;
    for (size_t i = 0; i < node->input_count && node->op == ULNA_OP_CONCAT; i++)
        if (!ulna_codings_match(node->inputs[i], node->outputs[0]) &&
            !(ulna_holds_8bit(node->inputs[i]) && ulna_holds_8bit(node->outputs[0])))
            return false;
    int rank = node->inputs[0]->shape.rank;
    return node->op != ULNA_OP_TILE || (rank != ULNA_UNKNOWN && 2 * rank <= ULNA_MAX_RANK);
}

static ulna_status tabulate_parts(ulna_cpu_compiler *compiler, layout *l) {
    const ulna_node *node = l->node;
    l->tables =
        ulna_cpu_allocate(compiler, (node->input_count + node->output_count) * sizeof *l->tables);
    if (!l->tables)
        return ulna_out_of_memory(compiler->error);
    for (size_t i = 0; i < node->input_count && l->is_concat; i++) {
        if (ulna_codings_match(node->inputs[i], node->outputs[0]))
            continue;
        ulna_lookup_table *table = ulna_cpu_allocate(compiler, sizeof *table);
        if (!table)
            return ulna_out_of_memory(compiler->error);
        ulna_tabulate_conversion(node->inputs[i], node->outputs[0], table);
        l->tables[i] = table;
    }
    return ULNA_OK;
}

ulna_status ulna_cpu_match_layout(ulna_cpu_compiler *compiler, const ulna_node *node) {
    ulna_step_desc step = {
        .kernel = ulna_op_name(node->op),
        .reshape = reshape,
        .fill_table = schedule_moves,
        .run = run,
    };
    switch (node->op) {
    case ULNA_OP_CONCAT:
    case ULNA_OP_SPLIT:
    case ULNA_OP_SLICE:
    case ULNA_OP_TRANSPOSE:
    case ULNA_OP_BROADCAST:
    case ULNA_OP_TILE:
        step.strided_inputs = node->op == ULNA_OP_CONCAT ? UINT32_MAX : 1;
        step.strided_outputs = UINT32_MAX;
        break;
    case ULNA_OP_SPACE_TO_DEPTH:
    case ULNA_OP_DEPTH_TO_SPACE:
    case ULNA_OP_CHANNEL_SHUFFLE:
        break;
    default:
        return ULNA_OK;
    }
    if (!is_movable(node))
        return ULNA_OK;
    layout l = {
        .node = node,
        .mover = {compiler->cpu->kernels.copy, compiler->cpu->kernels.elementwise_int8, NULL, NULL},
        .is_concat = node->op == ULNA_OP_CONCAT,
    };
    ULNA_TRY(tabulate_parts(compiler, &l));
    return ulna_cpu_add_node_step(compiler, node, step, &l, sizeof l);
}
