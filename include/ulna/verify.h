/* Checking answers: a value against another, and a model against the reference back end. */
#ifndef ULNA_VERIFY_H
#define ULNA_VERIFY_H

#include <ulna/inspect.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Comparing values */

/* How far an element may be from the expected one. All zero demands equality. Whatever the
 * tolerance, a NaN or an infinity agrees only with the same. */
typedef struct ulna_tolerance {
    size_t size;
    /* These three add up. */
    double share;  /* for floats: a fraction of the largest expected magnitude above -1e9 */
    double lsbs;   /* for quantized values: in units of the element's own scale */
    double margin; /* for all types, in real terms */
    /* For floats: this share of the element's own magnitude is allowed in any case. */
    double relative;
} ulna_tolerance;

/* The share that rounding explains in one layer: 1e-4 for float32 and float64, 2e-3 for float16,
 * 2e-2 for bfloat16, and 0 for other types. */
ULNA_API double ulna_type_tolerance(ulna_type type);

/* The element that comes nearest to its tolerance, or passes it by most. Numbers are real ones, and
 * a complex number counts as two elements. */
typedef struct ulna_comparison {
    size_t size; /* set by the caller */
    bool agrees;
    int64_t index;
    double actual, expected;
    double difference; /* infinite if just one of the two is NaN */
    double allowed;
    double lsb; /* the element's scale, or 0 unless it is quantized */
} ulna_comparison;

/* Fails only if the two cannot be compared, as when their shapes differ. */
ULNA_API ulna_status ulna_value_compare(const ulna_value *actual, const ulna_value *expected,
                                        const ulna_tolerance *tolerance,
                                        ulna_comparison *comparison, ulna_error *error);

/* Verifying a model */

/* From best to worst. */
typedef enum ulna_verdict {
    ULNA_VERDICT_AGREES = 0,
    /* It is outside the tolerance, but float32 rounding moves the reference's result as far. */
    ULNA_VERDICT_ILL_CONDITIONED = 1,
    ULNA_VERDICT_WRONG = 2,
} ulna_verdict;

/* How one tensor did. For one that a loop makes many times, this is the first time that it was
 * wrong, or else its worst. */
typedef struct ulna_finding {
    const char *name;                  /* in the original graph */
    const ulna_step_info *step;        /* that made it; NULL for an output that no step made */
    const ulna_comparison *comparison; /* with the reference */
    ulna_verdict verdict;
} ulna_finding;

typedef void ulna_finding_fn(void *user, const ulna_finding *finding);

typedef struct ulna_verify_options {
    size_t size;
    /* Replaces ulna_type_tolerance(), and the allowance for floats that a fused step rounds. One
     * that is tighter than float32's asks about rounding itself, so ill-conditioning is no excuse.
     */
    double share;
    /* Called after the run for each tensor that was compared, in running order. */
    ulna_finding_fn *visit;
    void *user;
} ulna_verify_options;

/* Runs `graph`, from which the session's model was compiled, without passes on the reference back
 * end. Then it resets and runs the session, on the inputs that it holds. Each tensor that a step
 * makes is compared with the reference's and replaced by it, so that a layer answers for its own
 * error alone. If one is wrong, this gives ULNA_ERROR_BACKEND and names the first. With fast math,
 * floats have bfloat16's tolerance.
 *
 * All the reference's tensors are held at once, and count towards the limit on memory. */
ULNA_API ulna_status ulna_session_verify(ulna_session *session, const ulna_graph *graph,
                                         const ulna_verify_options *options, ulna_error *error);

/* A tensor of the model's file, and how to make it from the value that an observer was given. */
typedef struct ulna_counterpart {
    const ulna_tensor *tensor;    /* NULL if the file has none with these elements */
    uint8_t order[ULNA_MAX_RANK]; /* its axis i is the value's axis order[i] */
    bool is_reshaped;             /* after that, to the tensor's shape */
} ulna_counterpart;

/* Takes the `origin` and `origin_order` of a compiled tensor, and the rank of its value. `original`
 * is the graph or subgraph from which that was compiled. */
ULNA_API ulna_counterpart ulna_graph_find_counterpart(const ulna_graph *original, int64_t origin,
                                                      const uint8_t *origin_order, int32_t rank);

#ifdef __cplusplus
}
#endif

#endif
