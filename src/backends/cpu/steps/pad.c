/* Padding. The input is copied into the output, unless its producer wrote it there, and the borders
 * are then added axis by axis. */
#include "backends/cpu/codings.h"
#include "backends/cpu/steps/move.h"
#include "backends/cpu/steps/steps.h"
#include "graph/shape.h"
#include "ops/layout/geometry.h"
#include "ops/support/copy.h"

typedef struct padder {
    ulna_mover mover;
    ulna_pad_mode mode;
} padder;

/* The part of the output that is written so far, which starts as what cropping leaves of x. */
typedef struct box {
    ulna_shape shape;
    ulna_selection in_y, in_x;
    int64_t before[ULNA_MAX_RANK];
} box;

typedef struct schedule {
    box interior;
    int move_count; /* in the table: the interior's, and then those of constant borders */
} schedule;

static box interior_of(const ulna_step_call *call) {
    const ulna_value *x = call->inputs[0], *y = call->outputs[0];
    ulna_pads pads = ulna_pads_of(call->inputs[1], x->shape.rank);
    box b = {x->shape, {0, ulna_byte_strides_of(y)}, {0, ulna_byte_strides_of(x)}, {0}};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        b.before[axis] = ulna_max(pads.before[axis], 0);
        b.shape.dims[axis] += ulna_min(pads.before[axis], 0) + ulna_min(pads.after[axis], 0);
        b.in_y.offset += b.before[axis] * b.in_y.strides.of[axis];
        b.in_x.offset += ulna_max(-pads.before[axis], 0) * b.in_x.strides.of[axis];
    }
    return b;
}

static void widen(box *b, int axis, const ulna_value *y) {
    b->shape.dims[axis] = y->shape.dims[axis];
    b->in_y.offset -= b->before[axis] * b->in_y.strides.of[axis];
}

/* Positions count from the start of the box. From each position to the next, the source moves by
 * `direction`, which is 1, 0 or -1. */
static void schedule_border(ulna_move *move, const box *b, int axis, const ulna_value *y,
                            int64_t position, int64_t count, int64_t source, int64_t direction) {
    ulna_shape shape = b->shape;
    ulna_selection to = b->in_y, from = b->in_y;
    shape.dims[axis] = count;
    to.offset += position * to.strides.of[axis];
    from.offset += source * to.strides.of[axis];
    from.strides.of[axis] *= direction;
    ulna_schedule_move(move, &shape, ulna_element_size(y->type), &to, &from);
}

static ulna_status reshape(ulna_step_call *call) {
    const ulna_value *x = call->inputs[0], *y = call->outputs[0];
    box b = interior_of(call);
    if (ulna_shape_equal(&b.shape, &x->shape))
        ulna_suggest_selection(call, x, y, &b.in_y);
    call->table_size = sizeof(ulna_move);
    for (int axis = 0; axis < y->shape.rank; axis++)
        call->table_size += b.shape.dims[axis] < y->shape.dims[axis] ? 2 * sizeof(ulna_move) : 0;
    return ULNA_OK;
}

static void schedule_moves(ulna_step_call *call) {
    const padder *p = call->compiled;
    const ulna_value *y = call->outputs[0];
    schedule *to = call->state;
    ulna_move *moves = call->table;
    box b = interior_of(call);
    *to = (schedule){b, 1};
    ulna_schedule_move(moves, &b.shape, ulna_element_size(y->type), &b.in_y, &b.in_x);
    for (int axis = y->shape.rank - 1; axis >= 0 && p->mode == ULNA_PAD_CONSTANT; axis--) {
        int64_t before = b.before[axis], length = b.shape.dims[axis];
        int64_t after = y->shape.dims[axis] - before - length;
        if (before > 0)
            schedule_border(&moves[to->move_count++], &b, axis, y, -before, before, -before, 1);
        if (after > 0)
            schedule_border(&moves[to->move_count++], &b, axis, y, length, after, length, 1);
        widen(&b, axis, y);
    }
}

static void fill_borders(const ulna_step_call *call, ulna_mover mover) {
    const ulna_value *y = call->outputs[0];
    const ulna_move *moves = call->table;
    const uint64_t pattern = ulna_fill_pattern(y, call->inputs[2]);
    mover.pattern = &pattern;
    for (int i = 1; i < ((const schedule *)call->state)->move_count; i++)
        ulna_run_move(call, &mover, &moves[i], y->data, y->data);
}

/* Copies to positions [first, end), in runs along which the source moves in one direction. */
static void copy_border(const ulna_step_call *call, const box *b, int axis, int64_t first,
                        int64_t end) {
    const padder *p = call->compiled;
    const ulna_value *y = call->outputs[0];
    int64_t length = b->shape.dims[axis];
    for (int64_t count; first < end; first += count) {
        int64_t source = ulna_pad_source(p->mode, first, length);
        int64_t direction = ulna_pad_source(p->mode, first + 1, length) - source;
        count = p->mode == ULNA_PAD_EDGE || length == 1 ? end - first
                : direction == 1                        ? length - source
                : direction == -1                       ? source + 1
                                                        : 1;
        count = ulna_min(count, end - first);
        ulna_move move;
        schedule_border(&move, b, axis, y, first, count, source, direction);
        ulna_run_move(call, &p->mover, &move, y->data, y->data);
    }
}

static void copy_borders(const ulna_step_call *call, box b) {
    const ulna_value *y = call->outputs[0];
    for (int axis = y->shape.rank - 1; axis >= 0; axis--) {
        copy_border(call, &b, axis, -b.before[axis], 0);
        copy_border(call, &b, axis, b.shape.dims[axis], y->shape.dims[axis] - b.before[axis]);
        widen(&b, axis, y);
    }
}

static ulna_status run(ulna_step_call *call) {
    const padder *p = call->compiled;
    const ulna_value *x = call->inputs[0], *y = call->outputs[0];
    const ulna_move *interior = call->table;
    if (interior->nest.count > 0 && !ulna_lies_at(x, y, interior->to_offset))
        ulna_run_move(call, &p->mover, interior, y->data, x->data);
    if (p->mode == ULNA_PAD_CONSTANT)
        fill_borders(call, p->mover);
    else
        copy_borders(call, ((const schedule *)call->state)->interior);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_pad(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (!ulna_codings_match(node->inputs[0], node->outputs[0]))
        return ULNA_OK;
    padder p = {
        .mover.copies = compiler->cpu->kernels.copy,
        .mode = ((const ulna_pad_attrs *)node->attrs)->mode,
    };
    ulna_step_desc step = {
        .kernel = "pad",
        .strided_inputs = 1,
        .strided_outputs = 1,
        .state_size = sizeof(schedule),
        .reshape = reshape,
        .fill_table = schedule_moves,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, &p, sizeof p);
}
