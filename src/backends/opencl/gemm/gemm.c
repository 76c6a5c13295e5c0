#include "backends/opencl/gemm/gemm.h"

#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/window.h"
#include "ops/reduce/normalize.h"
#include "ops/support/magnitudes.h"

/* Can it be loaded in vectors along `stride`, from any multiple of the other stride? */
static bool is_aligned(const ocl_matrices *m, int64_t stride, int64_t other_stride) {
    return stride == 1 && other_stride % 4 == 0 && ocl_view_is_aligned(&m->starts);
}

static double largest_term_of(const ocl_gemm *p) {
    return p->weights ? p->weights->largest_term : p->largest_term;
}

static ocl_problem problem_of(const ocl_gemm *p, const ocl_matrices *w) {
    bool uses_tensor_cores = p->weights && p->weights->is_for_tensor_cores;
    bool has_chunks = uses_tensor_cores && p->channels % OCL_TENSOR_CORE_K_BLOCK == 0;
    int32_t k_block = has_chunks ? OCL_TENSOR_CORE_K_BLOCK : 4;
    while (p->channels % k_block != 0)
        k_block--;
    int64_t taps = p->window ? ocl_volume_of(OCL_EACH_AXIS(p->window, size)) : 1;
    return (ocl_problem){
        .batches = (int32_t)p->batches,
        .rows = (int32_t)p->rows,
        .columns = (int32_t)p->columns,
        .depth = (int32_t)(taps * p->channels),
        .k_block = k_block,
        .taps = (int32_t)taps,
        .x_size = (int32_t)ulna_type_bits(p->x.operand.type) / 8,
        .w_size = (int32_t)ulna_type_bits(w->operand.type) / 8,
        .x_is_aligned = (uses_tensor_cores ? has_chunks : k_block == 4) &&
                        is_aligned(&p->x, p->x.depth_stride, p->x.line_stride),
        .uses_tensor_cores = uses_tensor_cores,
        .carries = largest_term_of(p) > 0,
        .normalizes = p->normalization != NULL,
    };
}

/* A stride of 1 is worth a program of its own. */
static void define_stride(ocl_launch *launch, const char *name, int64_t stride) {
    (stride == 1 ? ocl_define : ocl_define_size)(launch, name, stride);
}

static void define_x(ocl_launch *launch, const ocl_gemm *p, const ocl_problem *problem) {
    ocl_add_operand(launch, "x", p->x.operand);
    ocl_define_index(launch, "X_BATCH", &p->x.starts);
    define_stride(launch, "X_CHANNEL_STRIDE", p->x.depth_stride);
    ocl_define(launch, "X_IS_ALIGNED", problem->x_is_aligned);
    ocl_define(launch, "K_BLOCK", problem->k_block);
    ocl_define_size(launch, "DEPTH", problem->depth);
    if (!p->window) {
        ocl_define_size(launch, "X_ROW_STRIDE", p->x.line_stride);
        return;
    }
    const ulna_window_axis *axes = p->window->axes;
    int64_t row = axes[2].input * p->x.line_stride;
    ocl_define_window(launch, p->window, false);
    ocl_define_extent(launch, "X_STRIDES", (int64_t[]){axes[1].input * row, row, p->x.line_stride},
                      false);
    ocl_define_size(launch, "X_IMAGE_STRIDE", p->image_stride);
    ocl_define_size(launch, "K_BLOCKS_PER_TAP", p->channels / problem->k_block);
}

static bool has_aligned_w(const ocl_gemm *p, const ocl_matrices *w) {
    return (p->weights || p->columns % 4 == 0) && is_aligned(w, w->line_stride, w->depth_stride);
}

static void define_w(ocl_launch *launch, const ocl_gemm *p, const ocl_matrices *w) {
    ocl_add_operand(launch, "w", w->operand);
    ocl_define_index(launch, "W_BATCH", &w->starts);
    define_stride(launch, "W_COLUMN_STRIDE", w->line_stride);
    define_stride(launch, "W_DEPTH_STRIDE", w->depth_stride);
    ocl_define(launch, "W_IS_ALIGNED", has_aligned_w(p, w));
    if (p->weights && !p->weights->is_winograd) {
        ocl_add_operand(launch, "scales", p->weights->scales);
        ocl_add_operand(launch, "bias", p->weights->bias);
    }
}

static void define_copies(const ocl_device *device, ocl_launch *launch, const ocl_gemm *p,
                          const ocl_matrices *w, const ocl_problem *problem) {
    const ulna_type staged = problem->uses_tensor_cores ? ULNA_FLOAT16 : ULNA_FLOAT32;
    ocl_define(launch, "USES_TENSOR_CORES", problem->uses_tensor_cores);
    ocl_define(launch, "X_IS_ASYNCHRONOUS",
               device->has_tensor_cores && problem->x_is_aligned && p->x.operand.type == staged);
    ocl_define(launch, "W_IS_ASYNCHRONOUS",
               device->has_tensor_cores && has_aligned_w(p, w) && w->operand.type == staged);
}

static void define_y(const ocl_launch_list *list, ocl_launch *launch, const ocl_gemm *p) {
    ocl_define_index(launch, "Y_BATCH", &p->y.starts);
    ocl_define_size(launch, "Y_ROW_STRIDE", p->y.line_stride);
    if (p->scatter) {
        ocl_define_extent(launch, "SCATTER", p->scatter->strides, true);
        ocl_define_extent(launch, "CROP", p->scatter->crops, false);
        ocl_define_extent(launch, "SCATTERED", p->scatter->extent, false);
    }
    if (p->scatter && p->scatter->has_gaps) {
        ocl_define_extent(launch, "FILTER_SIZE", p->scatter->sizes, true);
        ocl_define_extent(launch, "FILTER_DILATION", p->scatter->dilations, true);
    }
    bool has_addend = p->addend.location != OCL_ABSENT;
    if (has_addend)
        ocl_add_view_operand(launch, "addend", p->addend, &p->addend_view);
    char prelude[128];
    snprintf(prelude, sizeof prelude, "v = v * %s%s;",
             p->factor ? ocl_real(launch, *p->factor).text : "1",
             has_addend ? " + FETCH_addend(i)" : "");
    if (p->y.operand.location != OCL_ABSENT)
        ocl_store_without_epilogue(launch, p->y.operand, prelude);
    else if (p->weights)
        ocl_store_scaled_sums(list, launch);
    else
        ocl_store_with_epilogue(list, launch, prelude);
}

/* How many K blocks a float can sum exactly, on top of the 2^15 that the last carry may have left.
 * Tensor cores take four at a time. */
static int64_t count_exact_k_blocks(const ocl_problem *problem, double largest_term) {
    const double room = ULNA_LARGEST_EXACT_FLOAT - 0x1p15;
    const int64_t at_once = problem->uses_tensor_cores ? 4 : 1;
    return ulna_max((int64_t)(room / largest_term) / (problem->k_block * at_once), 1) * at_once;
}

ulna_status ocl_add_gemm(ocl_launch_list *list, const ocl_gemm *gemm) {
    ocl_matrices w = gemm->w;
    if (gemm->weights)
        w = (ocl_matrices){gemm->weights->w, .line_stride = 1,
                           .depth_stride = gemm->weights->stride};
    ocl_problem problem = problem_of(gemm, &w);
    if (gemm->weights)
        w.starts = ocl_stack_of(gemm->batches, gemm->weights->depth * w.depth_stride);

    ocl_backend *backend = list->step->backend;
    const ocl_tile tile = ocl_choose_tile(&backend->tuning, &problem, list->group_limit);
    ocl_launch *launch;
    ULNA_TRY(ocl_add_launch(list, NULL, ocl_lanes_for(gemm->columns), &launch));
    /* A staged GEMM needs few sizes in its loop, and so gains little from literals. */
    if (ocl_is_staged(tile))
        ocl_prefer_shared_program(list, launch);
    ocl_define_size(launch, "ROWS", gemm->rows);
    ocl_define_size(launch, "COLUMNS", gemm->columns);
    define_x(launch, gemm, &problem);
    define_w(launch, gemm, &w);
    define_y(list, launch, gemm);
    define_copies(&backend->device, launch, gemm, &w, &problem);
    ocl_define(launch, "NORMALIZES", problem.normalizes);
    if (problem.normalizes) {
        ocl_define(launch, "IS_CENTRED", gemm->normalization->kind == ULNA_NORMALIZE_STANDARD);
        ocl_define_real(launch, "EPSILON", ulna_flushable_epsilon(gemm->normalization));
    }
    if (problem.carries)
        ocl_define(launch, "EXACT_K_BLOCKS", count_exact_k_blocks(&problem, largest_term_of(gemm)));
    ULNA_TRY(ocl_launch_end(launch, list->error));

    ocl_apply_tile(launch, &problem, tile);
    return list->call ? ocl_tuning_record(&backend->tuning, &problem, launch, list->error)
                      : ULNA_OK;
}
