/* MATMUL whose right operand is packed during the run, a panel at a time. A task is one panel of
 * one pair of matrices, with a band of the left one's rows. */
#include "backends/cpu/matmul/matmul.h"
#include "backends/cpu/gemm/layer.h"
#include "backends/cpu/gemm/plain_integers.h"
#include "backends/cpu/gemm/workspace.h"
#include "backends/cpu/kernels/rhs.h"
#include "backends/cpu/matmul/operands.h"
#include "backends/cpu/matmul/panel_gemm.h"
#include "graph/element.h"
#include "graph/graph.h"
#include "ops/support/magnitudes.h"

enum {
    LEFT,
    RIGHT,
    BIAS,
    ZERO_POINTS, /* of plain integers, if they are computed: the left one's, and then the right
                    one's */
    INPUT_COUNT = ZERO_POINTS + 2,
};

enum {
    PACKED_PER_CYCLE = 5,     /* elements of the right operand */
    MIN_BAND_ROWS = 48,       /* fewer would not repay packing a panel */
    MAX_GEMV_ROWS = 2,        /* so few are not worth packing for */
    MAX_INT8_DEPTH = 1 << 15, /* sums of so many uncentred 8-bit products still fit an int32 */
    GEMV_COLUMNS = 256,       /* of one task */
};

typedef struct matmul {
    const ulna_cpu *cpu;
    const ulna_node *node;
    const ulna_rhs_kernels *packing;
    ulna_epilogue_chains chains;
    int32_t zero_points[2]; /* of plain integers */
    ulna_value narrowed;    /* has data if it stands for a constant right operand of int32 */
} matmul;

typedef struct schedule {
    ulna_matmul_operands operands;
    ulna_gemm_config kernels;
    ulna_gemm_type gemm_type;
    int64_t k_groups;
    bool is_gemv, is_packed;
    bool has_long_sums;
    ulna_panel_values panel_values;
    int64_t band_rows, bands, panel_columns, panels;
    int64_t packed_stride, packed_offset, panel_offset;
    int64_t spaces_offset; /* in the scratch, which starts with the epilogue's */
    ulna_workspaces spaces;
    ulna_epilogue epilogue; /* without its arrays */
} schedule;

static double scale_of(const ulna_value *value) {
    return value->quant.count ? value->quant.scales[0] : 1;
}

/* The int8 kernel can correct only for the left operand's zero point. */
static bool suits_int8(const schedule *p, const ulna_step_call *call) {
    const matmul *m = call->compiled;
    const ulna_matrix_part *left = &p->operands.left.matrix, *right = &p->operands.right.matrix;
    const int side = p->operands.is_swapped ? LEFT : RIGHT;
    return m->cpu->kernels.gemm[ULNA_GEMM_INT8] && ulna_element_size(left->type) == 1 &&
           left->is_transposed && left->depth > 0 && left->depth < MAX_INT8_DEPTH &&
           right->type == ULNA_INT8 && right->zero_point == 0 && m->zero_points[side] == 0 &&
           !call->inputs[ZERO_POINTS + side];
}

/* 8-bit operands are quickest as int8, and else as int16. Other integers become int16 only if f32
 * is not exact enough. */
static void choose_gemm_type(schedule *p, const ulna_step_call *call) {
    const ulna_node *node = ((const matmul *)call->compiled)->node;
    const ulna_matrix_part *left = &p->operands.left.matrix, *right = &p->operands.right.matrix;
    p->has_long_sums = false;
    if (suits_int8(p, call)) {
        p->gemm_type = ULNA_GEMM_INT8;
        return;
    }
    if (node->outputs[0]->type == ULNA_INT32) { /* its sums may wrap around */
        p->gemm_type = ULNA_GEMM_INT16;
        return;
    }
    const bool are_8bit = ulna_element_size(left->type) == 1 && ulna_element_size(right->type) == 1;
    const bool fits_int32 = are_8bit && left->depth <= INT32_MAX / (UINT8_MAX * UINT8_MAX);
    const bool needs_int16 = !ulna_float_sums_suffice(node, left->depth);
    p->gemm_type =
        needs_int16 || (fits_int32 && left->is_transposed) ? ULNA_GEMM_INT16 : ULNA_GEMM_F32;
    p->has_long_sums = needs_int16 && !fits_int32;
    p->panel_values = right->type == ULNA_INT16 ? ULNA_PANEL_INT16 : ULNA_PANEL_CENTRED_8BIT;
}

/* The tensor that the kernel stores, before any epilogue. */
static const ulna_tensor *result_of(const ulna_step_call *call) {
    return ((const matmul *)call->compiled)->node->outputs[0];
}

static void choose_kernels(schedule *p, const ulna_step_call *call) {
    const ulna_matrix_part *left = &p->operands.left.matrix, *right = &p->operands.right.matrix;
    const ulna_tensor *y = result_of(call);
    choose_gemm_type(p, call);
    p->kernels =
        ulna_gemm_config_for(&((const matmul *)call->compiled)->cpu->kernels, p->gemm_type);
    p->k_groups = ulna_divide_up(left->depth, ulna_k_group_length(p->gemm_type));
    p->is_packed = left->type != ULNA_FLOAT32 || !left->is_transposed || left->depth == 0;
    p->is_gemv = p->operands.rows <= MAX_GEMV_ROWS && !p->is_packed &&
                 right->type == ULNA_FLOAT32 && y->type == ULNA_FLOAT32 && !call->inputs[BIAS];
    p->epilogue = ulna_epilogue_into(y->type, &y->quant);
    p->epilogue.sums_are_integers = ulna_sums_are_integers(p->gemm_type) && !p->has_long_sums;
    p->epilogue.keeps_subnormals = call->inputs[BIAS] && y->type == ULNA_FLOAT32;
    p->epilogue.may_meet_nan = ulna_type_is_float(left->type) || ulna_type_is_float(right->type) ||
                               (call->inputs[BIAS] && ulna_type_is_float(call->inputs[BIAS]->type));
}

static ulna_status reshape(ulna_step_call *call) {
    const matmul *m = call->compiled;
    const ulna_cpu *cpu = m->cpu;
    schedule *p = call->state;
    if (ulna_shape_count(&call->outputs[0]->shape) == 0)
        return ULNA_OK;
    const ulna_value *inputs[] = {call->inputs[LEFT],
                                  m->narrowed.data ? &m->narrowed : call->inputs[RIGHT],
                                  call->inputs[BIAS]};
    ULNA_TRY(ulna_arrange_matmul(&p->operands, m->node->attrs, inputs, call->error));
    choose_kernels(p, call);

    const int64_t pairs = ulna_shape_count(&p->operands.batch), lanes = p->kernels.gemm->lanes;
    const double elements =
        (double)pairs * (double)p->operands.columns * (double)p->operands.right.matrix.depth;
    const double element_cycles =
        (double)p->operands.rows / p->kernels.speed + 1.0 / PACKED_PER_CYCLE;
    const int64_t shares = ulna_cpu_shares_for(call, elements * element_cycles);
    p->panel_columns =
        p->is_gemv ? GEMV_COLUMNS : ulna_panel_width(cpu, p->kernels.gemm, p->k_groups);
    p->panels = ulna_divide_up(p->operands.columns, p->panel_columns);
    p->packed_stride = ulna_round_up(p->k_groups, lanes) * ULNA_K_GROUP_SIZE;
    int64_t cached_rows = cpu->cache_size / 4 / ulna_max(p->packed_stride, 1);
    /* Every task packs one panel, so only the rows are left to cut. */
    const double panel_elements =
        (double)(ulna_min(p->panel_columns, p->operands.columns) * p->operands.right.matrix.depth);
    const ulna_grid_work work = {
        .sheets = pairs * p->panels,
        .rows = p->operands.rows,
        .columns = 1,
        .usual_rows = ulna_even_length(p->operands.rows, ulna_max(cached_rows, MIN_BAND_ROWS)),
        .least_rows = ULNA_LEAST_GEMM_ROWS,
        .column_grain = 1,
        .cell = panel_elements / p->kernels.speed,
        .task = panel_elements / PACKED_PER_CYCLE,
    };
    const ulna_split split = ulna_choose_regular_split(&work, shares);
    p->band_rows = split.part_rows;
    p->bands = split.row_parts;

    p->spaces = (ulna_workspaces){split.shares, ULNA_NOTE_SIZE};
    int64_t packed_size = p->band_rows * p->packed_stride + ULNA_MAX_VECTOR_SIZE;
    int64_t panel_size = p->k_groups * p->panel_columns * ULNA_K_GROUP_SIZE;
    p->packed_offset = ulna_reserve_part(&p->spaces.size, p->is_packed ? packed_size : 0);
    p->panel_offset = ulna_reserve_part(&p->spaces.size, p->is_gemv ? 0 : panel_size);
    p->spaces_offset = ulna_epilogue_scratch_size(m->chains.rest, call);
    call->scratch_size = (size_t)(p->spaces_offset + ulna_workspaces_size(&p->spaces, call));
    call->kernel = p->is_gemv ? "matmul_thin" : "matmul_packing";
    return ULNA_OK;
}

/* For a band of integers whose depth runs down its matrix, which is too rare for a kernel. */
static void gather_int16(ulna_matrix_part band, char *packed, int64_t stride) {
    for (int64_t i = 0; i < band.depth; i++) {
        const ulna_value line = {.type = band.type, .data = (char *)band.data + i * band.stride};
        for (int64_t row = 0; row < band.columns; row++)
            ((int16_t *)(packed + row * stride))[i] =
                (int16_t)(ulna_value_get_integer(&line, row) - band.zero_point);
    }
}

/* What is added to each stored value of the left operand to make it the int8 kernel's type. */
static int32_t int8_shift(ulna_type type) {
    return ULNA_LEFT_8BIT_MIN - (int32_t)ulna_type_min(type);
}

static void pack_band(const ulna_step_call *call, ulna_matrix_part band, char *packed) {
    const schedule *p = call->state;
    if (band.is_transposed) {
        ulna_conversion conversion = {
            .type = band.type,
            .gemm_type = p->gemm_type,
            .zero_point = p->gemm_type == ULNA_GEMM_INT8 ? int8_shift(band.type) : band.zero_point};
        ulna_pixel_copy copy = {.source = band.data,
                                .source_stride = band.stride,
                                .target = packed,
                                .target_stride = p->packed_stride,
                                .pixels = band.columns,
                                .channels = band.depth};
        p->kernels.pack->convert(&conversion, &copy);
        return;
    }
    if (p->gemm_type == ULNA_GEMM_INT16) {
        gather_int16(band, packed, p->packed_stride);
        return;
    }
    /* Its rows are those of a panel that is as wide as the depth. */
    ulna_matrix_part turned = band;
    turned.is_transposed = true;
    turned.depth = band.columns;
    turned.columns = band.depth;
    ((const matmul *)call->compiled)->packing->pack(&turned, ULNA_GEMM_F32, packed);
}

/* An epilogue with its arrays, for one panel. */
typedef struct panel_epilogue {
    ulna_epilogue epilogue;
    float scales[ULNA_MAX_PANEL_COLUMNS], biases[ULNA_MAX_PANEL_COLUMNS];
    int32_t corrections[ULNA_MAX_PANEL_COLUMNS];
} panel_epilogue;

static void prepare_epilogue(panel_epilogue *e, const ulna_step_call *call, int64_t first,
                             int64_t count) {
    static const int32_t zeros[ULNA_MAX_PANEL_COLUMNS];
    const ulna_value *bias = call->inputs[BIAS], *y = ulna_value_in(call, result_of(call));
    const schedule *p = call->state;
    const float scale =
        (float)(scale_of(p->operands.left.value) * scale_of(p->operands.right.value) / scale_of(y));
    e->epilogue = p->epilogue;
    e->epilogue.start = zeros;
    if (y->type == ULNA_INT32 ||
        (!bias && scale == 1 && !e->epilogue.is_quantized && !e->epilogue.sums_are_integers))
        return;
    for (int64_t i = 0; i < ULNA_MAX_PANEL_COLUMNS; i++) {
        e->scales[i] = scale;
        e->biases[i] = 0;
    }
    for (int64_t i = 0; bias && i < count; i++)
        e->biases[i] = (float)(ulna_value_get(bias, first + i) / scale_of(y));
    e->epilogue.scales = e->scales;
    e->epilogue.biases = e->biases;
}

/* The left operand keeps its zero point, so that times each column's sum is subtracted. */
static void finish_int8_panel(const schedule *p, panel_epilogue *e, char *panel, int64_t columns) {
    const ulna_matrix_part *left = &p->operands.left.matrix;
    const ulna_gemm_kernels *gemm = p->kernels.gemm;
    const int64_t vectors = ulna_divide_up(columns, gemm->lanes);
    const int32_t factor = -(left->zero_point + int8_shift(left->type));
    p->kernels.pack->sum_columns(panel, p->k_groups, vectors, e->corrections);
    for (int64_t i = 0; i < vectors * gemm->lanes; i++)
        e->corrections[i] *= factor;
    e->epilogue.start = e->corrections;
    if (gemm->arrange)
        gemm->arrange(panel, vectors, 1, p->k_groups);
}

typedef struct matmul_run {
    const ulna_step_call *call;
    char *result;
    char *spaces;
    ulna_epilogue_job *epilogue; /* or NULL */
} matmul_run;

/* Gives the tile that it has computed. */
static ulna_result_tile multiply(const matmul_run *run, size_t task, size_t thread) {
    const ulna_step_call *call = run->call;
    const ulna_rhs_kernels *packing = ((const matmul *)call->compiled)->packing;
    const schedule *p = call->state;
    const int64_t band = (int64_t)task / p->panels, pair = band / p->bands;
    const int64_t row = band % p->bands * p->band_rows;
    const int64_t column = (int64_t)task % p->panels * p->panel_columns;
    const ulna_matrix_part left =
        ulna_matmul_part(&p->operands, &p->operands.left, pair, row, p->band_rows);
    const ulna_matrix_part right =
        ulna_matmul_part(&p->operands, &p->operands.right, pair, column, p->panel_columns);
    const int64_t size = ulna_element_size(p->epilogue.type);
    const ulna_result_tile tile = ulna_tile_of_rows(pair * p->operands.rows + row, left.columns,
                                                    p->operands.columns, column, right.columns);
    char *y = run->result + (tile.first * p->operands.columns + column) * size;
    if (p->is_gemv) {
        for (int64_t i = 0; i < left.columns; i++)
            packing->multiply_vector((float *)y + i * p->operands.columns,
                                     (const float *)left.data + i * left.depth, &right);
        return tile;
    }

    char *workspace = ulna_workspace(&p->spaces, run->spaces, thread);
    char *packed = workspace + p->packed_offset, *panel = workspace + p->panel_offset;
    /* Operands of no depth may have no address either. */
    if (p->k_groups > 0) {
        if (p->is_packed && ulna_note_work(workspace, band) != band)
            pack_band(call, left, packed);
        packing->pack(&right, p->gemm_type, panel);
    }
    panel_epilogue e;
    prepare_epilogue(&e, call, column, right.columns);
    if (p->gemm_type == ULNA_GEMM_INT8)
        finish_int8_panel(p, &e, panel, right.columns);
    ulna_multiply_panel(&(ulna_panel_gemm){
        .kernels = &p->kernels,
        .panel = panel,
        .k_groups = p->k_groups,
        .long_sums_of = p->has_long_sums ? &p->panel_values : NULL,
        .rows = left.columns,
        .columns = right.columns,
        .epilogue = &e.epilogue,
        .left = p->is_packed ? (ulna_rows){.base = packed, .stride = p->packed_stride}
                             : (ulna_rows){.base = (char *)left.data, .stride = left.stride},
        .output = {.base = y, .stride = p->operands.columns * size},
    });
    return tile;
}

static void run_task(void *context, size_t task, size_t thread) {
    const matmul_run *run = context;
    ulna_result_tile tile = multiply(run, task, thread);
    if (run->epilogue)
        ulna_epilogue_run_tile(run->epilogue, tile, thread);
}

static void read_zero_points(ulna_step_call *call) {
    const matmul *m = call->compiled;
    ulna_matmul_operands *o = &((schedule *)call->state)->operands;
    for (int i = 0; i < 2; i++) {
        const ulna_value *computed = call->inputs[ZERO_POINTS + i];
        (i == o->is_swapped ? &o->left : &o->right)->matrix.zero_point =
            computed ? *(const int32_t *)computed->data : m->zero_points[i];
    }
}

static ulna_status run(ulna_step_call *call) {
    if (result_of(call)->type == ULNA_INT32)
        read_zero_points(call);
    const ulna_epilogue_chain *epilogue = ((const matmul *)call->compiled)->chains.rest;
    const schedule *p = call->state;
    matmul_run r = {call, call->outputs[0]->data, (char *)call->scratch + p->spaces_offset, NULL};
    if (epilogue) {
        r.epilogue = call->scratch;
        r.result = ulna_epilogue_begin(epilogue, call, r.epilogue)->data;
    }
    ulna_run_in_workspaces(&p->spaces, call, r.spaces,
                           ulna_shape_count(&p->operands.batch) * p->bands * p->panels, run_task,
                           &r);
    if (epilogue)
        ulna_epilogue_end(r.epilogue, call);
    return ULNA_OK;
}

/* A constant right operand of plain integers has been folded to int32. Gives the narrowest type
 * that the kernels take and that holds it, or else int32. */
static ulna_type narrowest_type(const ulna_tensor *constant) {
    const ulna_value value = ulna_tensor_value(constant);
    int64_t farthest = 0;
    for (int64_t i = 0, count = ulna_shape_count(&value.shape); i < count; i++) {
        const int64_t integer = ulna_value_get_integer(&value, i);
        farthest = ulna_max(farthest, ulna_max(integer, -1 - integer));
    }
    return farthest <= INT8_MAX ? ULNA_INT8 : farthest <= INT16_MAX ? ULNA_INT16 : ULNA_INT32;
}

static ulna_status narrow(matmul *m, const ulna_cpu_compiler *compiler,
                          const ulna_tensor *constant) {
    const ulna_value wide = ulna_tensor_value(constant);
    const int64_t count = ulna_shape_count(&wide.shape);
    m->narrowed = (ulna_value){.type = narrowest_type(constant), .shape = wide.shape};
    m->narrowed.data = ulna_cpu_allocate(compiler, ulna_type_bytes(m->narrowed.type, count));
    if (!m->narrowed.data)
        return ulna_out_of_memory(compiler->error);
    for (int64_t i = 0; i < count; i++)
        ulna_value_set_integer(&m->narrowed, i, ulna_value_get_integer(&wide, i));
    return ULNA_OK;
}

static bool match_plain_integers(const ulna_node *node, ulna_centred centred[2]) {
    const ulna_tensor *right = node->inputs[RIGHT];
    if (!ulna_sums_plain_int32(node) || !ulna_match_centred(node->inputs[LEFT], &centred[LEFT]))
        return false;
    centred[RIGHT] = (ulna_centred){right, .stored = right};
    return right->is_constant
               ? ulna_shape_count(&right->shape) > 0 && narrowest_type(right) != ULNA_INT32
               : ulna_match_centred(right, &centred[RIGHT]);
}

ulna_status ulna_cpu_match_matmul(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_matmul_attrs *attrs = node->attrs;
    const ulna_tensor *right = node->inputs[RIGHT];
    ulna_centred centred[2];
    const bool is_plain = match_plain_integers(node, centred);
    const bool holds_reals = ulna_suits_gemm(node->inputs[LEFT]) && ulna_suits_gemm(right) &&
                             ulna_suits_gemm(node->outputs[0]) &&
                             node->inputs[LEFT]->type != ULNA_FLOAT16 &&
                             node->outputs[0]->type != ULNA_FLOAT16;
    if (attrs->dynamic_range != ULNA_DYNAMIC_NONE || !(is_plain || holds_reals) ||
        ulna_is_tiny_matmul(node))
        return ulna_cpu_match_typed_matmul(compiler, node);
    matmul *m = ulna_cpu_allocate(compiler, sizeof *m);
    if (!m)
        return ulna_out_of_memory(compiler->error);
    *m = (matmul){.cpu = compiler->cpu, .node = node, .packing = compiler->cpu->kernels.rhs};
    const ulna_node *nodes[5] = {node}; /* and two that centre each operand */
    size_t node_count = 1;
    const ulna_tensor *inputs[INPUT_COUNT] = {node->inputs[LEFT], right, node->inputs[BIAS]};
    for (int i = 0; is_plain && i < 2; i++) {
        inputs[i] = centred[i].stored;
        inputs[ZERO_POINTS + i] = centred[i].computed_zero_point;
        m->zero_points[i] = centred[i].zero_point;
        node_count += ulna_fuse_centring(compiler, &centred[i], nodes + node_count);
    }
    if (is_plain && right->is_constant) {
        ULNA_TRY(narrow(m, compiler, right));
        compiler->cpu->host->release_input(compiler->host_compiler, node, RIGHT);
        inputs[RIGHT] = NULL;
    }
    const ulna_step_desc step = {
        .kernel = "matmul_packing",
        .nodes = nodes,
        .node_count = node_count,
        .inputs = inputs,
        .input_count = INPUT_COUNT,
        .outputs = (const ulna_tensor *const *)node->outputs,
        .output_count = 1,
        .compiled = m,
        .state_size = sizeof(schedule),
        .reshape = reshape,
        .run = run,
    };
    return ulna_add_step_with_epilogue(compiler, &step, NULL, &m->chains);
}
