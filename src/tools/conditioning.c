#include "tools/conditioning.h"

#include <float.h>
#include <math.h>

#include "base/hash.h"
#include "graph/match.h"
#include "tools/compare.h"
#include "tools/reference.h"

enum {
    /* One probe's roundings may happen to cancel in an element, but those of this many do not. */
    MOST_PROBES = 16,
    /* Probing stops once an error is this many times all that the probes have explained. */
    HOPELESS_RATIO = 16,
};

/* A continuous function moves far less for this share of a perturbation. A jump, such as floor()
 * makes at a whole number, does not, and excuses nothing. */
#define SMALL_SHARE 0x1p-10

typedef struct analysis {
    const ulna_mismatch *mismatch;
    ulna_arena arena;
    ulna_float64_graph copy;
    ulna_session *session;
    int64_t count;
    /* These have an element for each of the tensor's. */
    double *precise;  /* the result in float64 */
    double *movement; /* in the present probe */
    double *slack;    /* the error that rounding explains */
    uint64_t probe;
    double perturbation; /* relative; 0 for none */
} analysis;

/* Moves each element up or down, in the same directions for as long as the probe is the same. */
static void perturb(const analysis *a, const ulna_tensor *tensor, const ulna_value *value) {
    double *elements = value->data;
    for (int64_t i = 0, count = ulna_shape_count(&value->shape); i < count; i++) {
        uint64_t key[] = {tensor->id, (uint64_t)i};
        bool is_up = ulna_hash(a->probe, key, sizeof key) >> 63;
        elements[i] *= is_up ? 1 + a->perturbation : 1 - a->perturbation;
    }
}

static ulna_status perturb_result(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                                  const ulna_value *value, ulna_error *error) {
    (void)step, (void)error;
    if (value->type == ULNA_FLOAT64 && !ulna_is_data_movement(tensor->producer))
        perturb(user, tensor, value);
    return ULNA_OK;
}

static ulna_status run(analysis *a, double perturbation, const double **result, ulna_error *error) {
    a->perturbation = perturbation;
    for (size_t i = 0; i < ulna_session_input_count(a->session); i++) {
        const ulna_value *input = ulna_session_input(a->session, i);
        ulna_value_get_many(a->copy.inputs[i], 0, 1, ulna_shape_count(&input->shape), input->data);
        perturb(a, ulna_graph_input(a->copy.graph, i), input);
    }
    ULNA_TRY(ulna_session_run(a->session, error));
    const ulna_value *output = ulna_session_output(a->session, 0);
    *result = output->data;
    if (!ulna_shape_equal(&output->shape, &a->mismatch->expected->shape))
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "its shape depends on rounding");
    return ULNA_OK;
}

static void widen_slack(const analysis *a, int64_t index, double distance) {
    if (isfinite(distance))
        a->slack[index] = fmax(a->slack[index], distance);
}

static ulna_status run_probe(analysis *a, ulna_error *error) {
    const double *moved = NULL;
    ULNA_TRY(run(a, FLT_EPSILON, &moved, error));
    for (int64_t i = 0; i < a->count; i++)
        a->movement[i] = fabs(moved[i] - a->precise[i]);
    ULNA_TRY(run(a, FLT_EPSILON * SMALL_SHARE, &moved, error));
    for (int64_t i = 0; i < a->count; i++)
        if (fabs(moved[i] - a->precise[i]) < a->movement[i] / 2)
            widen_slack(a, i, a->movement[i]);
    return ULNA_OK;
}

static bool is_hopeless(const analysis *a, const ulna_comparison *worst) {
    double largest = 0;
    for (int64_t i = 0; i < a->count; i++)
        largest = fmax(largest, a->slack[i]);
    return worst->difference - worst->allowed > HOPELESS_RATIO * largest;
}

/* Gives the float64 result rounded to float32, and starts the slack at the reference's error. */
static ulna_status compute_precisely(analysis *a, ulna_value *rounded, ulna_error *error) {
    const ulna_value *expected = a->mismatch->expected;
    size_t count = (size_t)a->count;
    const double *result = NULL;
    ULNA_TRY(run(a, 0, &result, error));
    a->precise = ulna_arena_copy(&a->arena, result, count, sizeof *result);
    a->movement = ULNA_NEW(&a->arena, double, count);
    a->slack = ULNA_NEW(&a->arena, double, count);
    *rounded = *expected;
    rounded->data = ULNA_NEW(&a->arena, float, count);
    if (!a->precise || !a->movement || !a->slack || !rounded->data)
        return ulna_out_of_memory(error);
    for (int64_t i = 0; i < a->count; i++) {
        ulna_value_set(rounded, i, a->precise[i]);
        widen_slack(a, i, fabs(ulna_value_get(expected, i) - a->precise[i]));
    }
    return ULNA_OK;
}

static ulna_status analyse(analysis *a, bool *is_explained, ulna_error *error) {
    const ulna_mismatch *m = a->mismatch;
    ULNA_TRY(ulna_copy_in_float64(m->original, &m->history, &a->arena, &a->copy, error));
    ULNA_TRY(ulna_create_reference_session(a->copy.graph, m->tested, &a->session, error));
    ulna_session_set_observer(a->session, perturb_result, a);
    ulna_value rounded;
    ULNA_TRY(compute_precisely(a, &rounded, error));
    for (;; a->probe++) {
        ulna_comparison worst;
        ULNA_TRY(
            ulna_compare(m->actual, &rounded, m->order, m->tolerance, a->slack, &worst, error));
        *is_explained = worst.agrees;
        if (worst.agrees || a->probe == MOST_PROBES || (a->probe > 0 && is_hopeless(a, &worst)))
            return ULNA_OK;
        ULNA_TRY(run_probe(a, error));
    }
}

ulna_status ulna_explain_by_rounding(const ulna_mismatch *mismatch, bool *is_explained,
                                     ulna_error *error) {
    analysis a = {.mismatch = mismatch,
                  .arena.runtime = mismatch->original->graph->module->runtime,
                  .count = ulna_shape_count(&mismatch->expected->shape)};
    *is_explained = false;
    ulna_error cause;
    ulna_status status = analyse(&a, is_explained, &cause);
    ulna_session_release(a.session);
    ulna_graph_release(a.copy.graph);
    ulna_arena_release(&a.arena);
    if (status == ULNA_ERROR_CANCELLED || status == ULNA_ERROR_DEADLINE)
        return ulna_fail(error, status, "%s", cause.message);
    return ULNA_OK;
}
