#include "backends/opencl/gemm/normalization.h"

#include "base/float16.h"
#include "graph/element.h"
#include "graph/match.h"

enum {
    COLUMNS_PER_TASK = 64
};

static bool is_foldable(const ulna_tensor *factor) {
    return !factor || (factor->is_constant && ulna_is_per_channel(factor) && ulna_is_float(factor));
}

bool ocl_fuse_normalization(ocl_step *step, const ocl_compiler *compiler) {
    const ulna_node *norm = ulna_made_by(step->x, ULNA_OP_NORMALIZE);
    if (!norm || !ocl_can_take_in(compiler, step->x))
        return false;
    const ulna_normalize_attrs *attrs = norm->attrs;
    const ulna_tensor *x = norm->inputs[0];
    ULNA_FOR_EACH_USE (use, step->x)
        if (!ocl_step_covers(step, use->node) || use->node->op != ULNA_OP_MATMUL || use->slot != 0)
            return false;
    if (attrs->kind == ULNA_NORMALIZE_L2 || !ulna_is_float(x) || x->shape.rank < 1 ||
        ulna_axis_index(attrs->first_axis, x->shape.rank) != x->shape.rank - 1 ||
        !is_foldable(norm->inputs[1]) || !is_foldable(norm->inputs[2]))
        return false;
    ocl_add_feeder(step, norm);
    step->normalization = norm;
    step->x = x;
    return true;
}

static double factor_at(const ulna_tensor *factor, int64_t k, double neutral) {
    if (!factor)
        return neutral;
    const ulna_value value = ulna_tensor_value(factor);
    return ulna_value_get(&value, ulna_shape_count(&value.shape) == 1 ? 0 : k);
}

double ocl_norm_scale(const ocl_step *step, int64_t k) {
    return factor_at(step->normalization->inputs[1], k, 1);
}

typedef struct folding {
    const ocl_packing *packing;
    float *sums, *bias;
} folding;

/* The sums are those of the weights as they are rounded, so that a row's mean cancels exactly. */
static void fold_columns(void *context, size_t index, size_t thread) {
    (void)thread;
    const folding *job = context;
    const ocl_packing *p = job->packing;
    const ocl_filters *f = p->filters;
    const int64_t batch = (int64_t)index % f->batches;
    const int64_t first = (int64_t)index / f->batches * COLUMNS_PER_TASK;
    const int64_t count = ulna_min(COLUMNS_PER_TASK, f->columns - first);
    double reals[COLUMNS_PER_TASK], sums[COLUMNS_PER_TASK] = {0}, shifts[COLUMNS_PER_TASK] = {0};
    for (int64_t k = 0; k < f->depth; k++) {
        const double scale = ocl_norm_scale(p->step, k);
        const double shift = factor_at(p->step->normalization->inputs[2], k, 0);
        ocl_read_filters(p, batch, k, first, count, reals);
        for (int64_t i = 0; i < count; i++) {
            sums[i] += ulna_f32_from_f16(ulna_f16_from_f32((float)(reals[i] * scale)));
            shifts[i] += reals[i] * shift;
        }
    }
    for (int64_t i = 0, at = batch * p->weights.stride + first; i < count; i++, at++) {
        job->sums[at] = (float)sums[i];
        job->bias[at] = (float)(job->bias[at] + shifts[i]);
    }
}

void ocl_fold_normalization(const ocl_packing *packing, const ocl_compiler *compiler, float *sums,
                            float *bias) {
    const ulna_host *host = compiler->backend->host;
    const ocl_filters *f = packing->filters;
    host->parallel_for(host->compile_workers(compiler->host_compiler),
                       (size_t)(f->batches * ulna_divide_up(f->columns, COLUMNS_PER_TASK)),
                       fold_columns, &(folding){packing, sums, bias});
}
