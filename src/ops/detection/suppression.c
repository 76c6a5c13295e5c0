/* NON_MAX_SUPPRESSION */
#include "ops/detection/suppression.h"

#include <math.h>

#include "ops/support/copy.h"
#include "ops/support/types.h"

typedef struct suppression {
    const ulna_call *call;
    ulna_suppression_rule rule;
    int64_t boxes, limit;
    ulna_candidates queue;
    ulna_box *chosen;
    int64_t results;
} suppression;

static ulna_status check(const ulna_node *node, ulna_error *error) {
    ULNA_TRY(ulna_check_not_complex(node, error));
    ULNA_TRY(ulna_settle_indices(node->outputs[0], error));
    ULNA_TRY(ulna_settle_converted(node->outputs[1], node->inputs[ULNA_SUPPRESSION_SCORES], error));
    return ulna_settle_indices(node->outputs[2], error);
}

/* The most boxes for one class of one image. */
static int64_t limit_of(const ulna_call *call, int64_t boxes) {
    const ulna_value *max_count = call->inputs[ULNA_SUPPRESSION_MAX_COUNT];
    if (!max_count->data || boxes == ULNA_UNKNOWN)
        return ULNA_UNKNOWN;
    return ulna_clamp(ulna_integer_at(max_count, 0), 0, boxes);
}

static ulna_status infer(ulna_call *call) {
    static const char *const scalars[] = {"the largest count", "the overlap's threshold",
                                          "the score's threshold", "sigma"};
    const ulna_shape *boxes = &call->inputs[ULNA_SUPPRESSION_BOXES]->shape,
                     *scores = &call->inputs[ULNA_SUPPRESSION_SCORES]->shape;
    if (boxes->rank != 3 || scores->rank != 3 || !ulna_dims_agree(boxes->dims[2], 4) ||
        !ulna_dims_agree(boxes->dims[0], scores->dims[0]) ||
        !ulna_dims_agree(boxes->dims[1], scores->dims[2]))
        return ulna_refuse(call->error,
                           "boxes %s and scores %s are not [images,N,4] and [images,classes,N]",
                           ulna_shape_text(boxes).text, ulna_shape_text(scores).text);
    for (int slot = ULNA_SUPPRESSION_MAX_COUNT; slot <= ULNA_SUPPRESSION_SIGMA; slot++)
        ULNA_TRY(ulna_expect_count(call->inputs[slot], scalars[slot - ULNA_SUPPRESSION_MAX_COUNT],
                                   1, call->error));
    ULNA_TRY(
        ulna_expect_integers(call->inputs[ULNA_SUPPRESSION_MAX_COUNT], scalars[0], call->error));

    int64_t count = ulna_dim_merge(boxes->dims[1], scores->dims[2]);
    int64_t limit = limit_of(call, count), rows;
    ULNA_TRY(ulna_dim_multiply(ulna_shape_span(scores, 0, 2), limit, &rows, call->error));
    call->outputs[0]->shape = (ulna_shape){2, {rows, 3}};
    call->outputs[1]->shape = (ulna_shape){1, {rows}};
    call->outputs[2]->shape = (ulna_shape){0};
    ULNA_TRY(ulna_reserve_scratch(call, limit, sizeof(ulna_box)));
    return ulna_candidates_reserve(call, count);
}

ulna_box ulna_read_box(const ulna_suppression_rule *rule, const ulna_value *boxes, int64_t index) {
    double numbers[4];
    ulna_value_get_many(boxes, 4 * index, 1, 4, numbers);
    float a = (float)numbers[0], b = (float)numbers[1], c = (float)numbers[2],
          d = (float)numbers[3];
    if (rule->attrs.center_boxes)
        return (ulna_box){a - c / 2, b - d / 2, a + c / 2, b + d / 2};
    return (ulna_box){fminf(a, c), fminf(b, d), fmaxf(a, c), fmaxf(b, d)};
}

/* Lowers a candidate's score for the boxes chosen since it was last seen. False if it is out. */
static bool survives(const suppression *s, ulna_candidate *candidate, const ulna_box *box,
                     int32_t chosen) {
    for (int32_t i = chosen - 1; i >= candidate->compared; i--) {
        float overlap = ulna_box_overlap(box, &s->chosen[i]);
        if (ulna_overlap_suppresses(&s->rule, overlap))
            return false;
        if (s->rule.sigma > 0)
            candidate->score *= expf(-0.5F / s->rule.sigma * overlap * overlap);
    }
    candidate->compared = chosen;
    return candidate->score > s->rule.score_threshold;
}

void ulna_report_choice(ulna_value *const *outputs, int64_t row, int64_t image, int64_t class_index,
                        ulna_candidate choice) {
    const int64_t entries[] = {image, class_index, choice.index};
    for (int i = 0; i < 3; i++)
        ulna_value_set_integer(outputs[0], 3 * row + i, entries[i]);
    ulna_value_set(outputs[1], row, choice.score);
}

void ulna_end_choices(ulna_value *const *outputs, int64_t count) {
    int64_t unused = outputs[1]->shape.dims[0] - count;
    ulna_fill_elements(outputs[0], 3 * count, 3 * unused, NULL);
    ulna_fill_elements(outputs[1], count, unused, NULL);
    ulna_value_set_integer(outputs[2], 0, count);
}

static void suppress(suppression *s, int64_t image, int64_t class_index) {
    const ulna_value *scores = s->call->inputs[ULNA_SUPPRESSION_SCORES];
    int64_t first_score = (image * scores->shape.dims[1] + class_index) * s->boxes;
    s->queue.count = 0;
    for (int32_t i = 0; i < s->boxes; i++) {
        float score = (float)ulna_value_get(scores, first_score + i);
        if (score > s->rule.score_threshold)
            s->queue.items[s->queue.count++] = (ulna_candidate){score, i, 0};
    }
    ulna_candidates_arrange(&s->queue);

    for (int32_t chosen = 0; chosen < s->limit && s->queue.count > 0;) {
        if (ulna_is_interrupted(s->call->interruption))
            return;
        ulna_candidate best = ulna_candidates_pop(&s->queue);
        ulna_box box = ulna_read_box(&s->rule, s->call->inputs[ULNA_SUPPRESSION_BOXES],
                                     image * s->boxes + best.index);
        float score_before = best.score;
        if (!survives(s, &best, &box, chosen))
            continue;
        if (best.score != score_before) {
            ulna_candidates_push(&s->queue, best);
            continue;
        }
        s->chosen[chosen++] = box;
        ulna_report_choice(s->call->outputs, s->results++, image, class_index, best);
    }
}

static float scalar_or(const ulna_value *value, float fallback) {
    return value ? (float)ulna_value_get(value, 0) : fallback;
}

ulna_suppression_rule ulna_suppression_rule_of(const ulna_non_max_suppression_attrs *attrs,
                                               const ulna_value *const *inputs) {
    return (ulna_suppression_rule){
        .attrs = *attrs,
        .iou_threshold = scalar_or(inputs[ULNA_SUPPRESSION_IOU_THRESHOLD], 0),
        .score_threshold = scalar_or(inputs[ULNA_SUPPRESSION_SCORE_THRESHOLD], -INFINITY),
        .sigma = scalar_or(inputs[ULNA_SUPPRESSION_SIGMA], 0),
    };
}

static ulna_status run(ulna_call *call) {
    const int64_t *dims = call->inputs[ULNA_SUPPRESSION_SCORES]->shape.dims;
    suppression s = {
        .call = call,
        .rule = ulna_suppression_rule_of(call->attrs, call->inputs),
        .boxes = dims[2],
        .limit = limit_of(call, dims[2]),
        .chosen = call->scratch,
    };
    if (s.rule.sigma < 0)
        return ulna_refuse(call->error, "sigma cannot be %g", s.rule.sigma);
    if (call->outputs[1]->shape.dims[0] > 0) {
        s.queue.items = (ulna_candidate *)(s.chosen + s.limit);
        for (int64_t image = 0; image < dims[0]; image++)
            for (int64_t class_index = 0; class_index < dims[1]; class_index++)
                suppress(&s, image, class_index);
    }
    ulna_end_choices(call->outputs, s.results);
    return ULNA_OK;
}

static const ulna_attr_info attributes[] = {
    ULNA_BOOL_ATTR(ulna_non_max_suppression_attrs, center_boxes),
    ULNA_BOOL_ATTR(ulna_non_max_suppression_attrs, suppress_equal_iou),
    {0},
};

const ulna_op_def ulna_non_max_suppression_op = {
    .op = ULNA_OP_NON_MAX_SUPPRESSION,
    .name = "non_max_suppression",
    .min_inputs = 3,
    .max_inputs = 6,
    .min_outputs = 3,
    .max_outputs = 3,
    .shape_operands = 1U << ULNA_SUPPRESSION_MAX_COUNT,
    .flags = ULNA_OP_HIDES_WORK,
    .attrs = attributes,
    .attrs_size = sizeof(ulna_non_max_suppression_attrs),
    .check = check,
    .infer = infer,
    .run = run,
};
