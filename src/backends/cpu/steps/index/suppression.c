/* NON_MAX_SUPPRESSION that drops boxes, and does not lower their scores. Threads share the lists,
 * of which there is one for each class of each image. */
#include "ops/detection/suppression.h"

#include "backends/cpu/steps/index/elements.h"
#include "backends/cpu/steps/steps.h"
#include "graph/element.h"
#include "graph/graph.h"

enum {
    GROUP = 16,            /* chosen boxes that vectors compare with a candidate at once */
    SCORE_BLOCK = 32,      /* scores that vectors compare with the threshold at once */
    BOXES_PER_CHECK = 256, /* between checks for an interruption, which read the clock */
    CYCLES_PER_BOX = 10,   /* to queue it; what follows depends on the data */
};

typedef struct box_group {
    float top[GROUP], left[GROUP], bottom[GROUP], right[GROUP];
} box_group;

/* The scratch memory holds each list's count and choices, and then each thread's own part: its
 * chosen boxes and its queue. */
typedef struct schedule {
    int64_t lists, boxes, limit;
    int64_t choices_at, threads_at, queue_at, thread_size; /* in bytes */
    double cycles;
} schedule;

typedef struct job {
    const ulna_step_call *call;
    ulna_suppression_rule rule;
    int32_t *counts;
    ulna_candidate *choices;
} job;

static int64_t aligned_size(int64_t count, size_t element_size) {
    return ulna_round_up(count * (int64_t)element_size, ULNA_ALIGNMENT);
}

static ulna_status reshape(ulna_step_call *call) {
    const ulna_shape *scores = &call->inputs[ULNA_SUPPRESSION_SCORES]->shape;
    schedule *s = call->state;
    const int64_t rows = call->outputs[1]->shape.dims[0];
    *s = (schedule){0};
    if (rows == 0)
        return ULNA_OK;
    s->lists = ulna_shape_span(scores, 0, 2);
    s->boxes = scores->dims[2];
    s->limit = rows / s->lists;
    s->cycles = s->lists > 1 ? (double)s->lists * (double)s->boxes * CYCLES_PER_BOX : 0;
    s->choices_at = aligned_size(s->lists, sizeof(int32_t));
    s->threads_at = s->choices_at + aligned_size(rows, sizeof(ulna_candidate));
    s->queue_at = aligned_size(ulna_divide_up(s->limit, GROUP), sizeof(box_group));
    s->thread_size = s->queue_at + aligned_size(s->boxes, sizeof(ulna_candidate));
    const int64_t threads = ulna_cpu_threads_on(call, ulna_cpu_shares_for(call, s->cycles));
    call->scratch_size = (size_t)(s->threads_at + threads * s->thread_size);
    return ULNA_OK;
}

/* Most boxes lie apart, which is quick to see. Only the others have their overlap measured. */
static bool is_suppressed(const ulna_suppression_rule *rule, ulna_box box, const box_group *chosen,
                          int64_t count) {
    const int apart_is_safe = ulna_overlap_suppresses(rule, 0) ? 0 : -1;
    for (const box_group *g = chosen; count > 0; g++, count -= GROUP) {
        int is_safe[GROUP], all_are_safe = -1;
        for (int i = 0; i < GROUP; i++) {
            is_safe[i] = apart_is_safe & -((box.bottom <= g->top[i]) | (g->bottom[i] <= box.top) |
                                           (box.right <= g->left[i]) | (g->right[i] <= box.left));
            all_are_safe &= is_safe[i];
        }
        for (int i = 0; !all_are_safe && i < ulna_min(count, GROUP); i++) {
            if (is_safe[i])
                continue;
            const ulna_box other = {g->top[i], g->left[i], g->bottom[i], g->right[i]};
            if (ulna_overlap_suppresses(rule, ulna_box_overlap(&box, &other)))
                return true;
        }
    }
    return false;
}

static void add_box(box_group *chosen, int64_t count, ulna_box box) {
    box_group *g = &chosen[count / GROUP];
    const int64_t i = count % GROUP;
    if (i == 0)
        memset(g, 0, sizeof *g);
    g->top[i] = box.top;
    g->left[i] = box.left;
    g->bottom[i] = box.bottom;
    g->right[i] = box.right;
}

static bool has_score_above(const float *block, float threshold) {
    int found = 0;
    for (int i = 0; i < SCORE_BLOCK; i++)
        found |= block[i] > threshold ? -1 : 0;
    return found;
}

/* Gives `count` scores as float32, in place if they are that, and else in `converted`. */
static const float *read_scores(const ulna_value *scores, int64_t first, int64_t count,
                                float *converted) {
    if (scores->type == ULNA_FLOAT32)
        return (const float *)scores->data + first;
    double reals[SCORE_BLOCK];
    ulna_value_get_many(scores, first, 1, count, reals);
    for (int64_t i = 0; i < count; i++)
        converted[i] = (float)reals[i];
    return converted;
}

static void queue_boxes(const job *j, int64_t list, ulna_candidates *queue) {
    const int64_t boxes = ((const schedule *)j->call->state)->boxes;
    const ulna_value *scores = j->call->inputs[ULNA_SUPPRESSION_SCORES];
    const float threshold = j->rule.score_threshold;
    ulna_candidate *next = queue->items;
    for (int64_t first = 0; first < boxes; first += SCORE_BLOCK) {
        const int64_t count = ulna_min(boxes - first, SCORE_BLOCK);
        float converted[SCORE_BLOCK];
        const float *block = read_scores(scores, list * boxes + first, count, converted);
        if (count == SCORE_BLOCK && !has_score_above(block, threshold))
            continue;
        for (int64_t i = 0; i < count; i++)
            if (block[i] > threshold)
                *next++ = (ulna_candidate){block[i], (int32_t)(first + i), 0};
    }
    queue->count = next - queue->items;
    ulna_candidates_arrange(queue);
}

static void suppress_lists(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const job *j = context;
    const ulna_step_call *call = j->call;
    const schedule *s = call->state;
    const ulna_value *boxes = call->inputs[ULNA_SUPPRESSION_BOXES];
    char *own = (char *)call->scratch + s->threads_at + (int64_t)thread.index * s->thread_size;
    box_group *chosen = (void *)own;
    ulna_candidates queue = {(void *)(own + s->queue_at), 0};
    for (int64_t list = first; list < end; list++) {
        const int64_t image = list / call->inputs[ULNA_SUPPRESSION_SCORES]->shape.dims[1];
        int32_t count = 0;
        queue_boxes(j, list, &queue);
        for (int64_t seen = 0; count < s->limit && queue.count > 0; seen++) {
            if (seen % BOXES_PER_CHECK == 0 && ulna_is_interrupted(call->interruption))
                return;
            const ulna_candidate best = ulna_candidates_pop(&queue);
            const ulna_box box = ulna_read_box(&j->rule, boxes, image * s->boxes + best.index);
            if (is_suppressed(&j->rule, box, chosen, count))
                continue;
            add_box(chosen, count, box);
            j->choices[list * s->limit + count++] = best;
        }
        j->counts[list] = count;
    }
}

static ulna_status run(ulna_step_call *call) {
    const schedule *s = call->state;
    const int64_t classes = call->inputs[ULNA_SUPPRESSION_SCORES]->shape.dims[1];
    int64_t results = 0;
    if (s->lists > 0) {
        job j = {call, ulna_suppression_rule_of(call->compiled, ulna_inputs_of(call)),
                 call->scratch, (void *)((char *)call->scratch + s->choices_at)};
        /* An interrupted run skips lists. */
        memset(j.counts, 0, (size_t)s->choices_at);
        ulna_cpu_run_ranges(call, s->lists, s->cycles, suppress_lists, &j);
        for (int64_t list = 0; list < s->lists; list++)
            for (int64_t i = 0; i < j.counts[list]; i++)
                ulna_report_choice(call->outputs, results++, list / classes, list % classes,
                                   j.choices[list * s->limit + i]);
    }
    ulna_end_choices(call->outputs, results);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_suppression(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_tensor *sigma = node->inputs[ULNA_SUPPRESSION_SIGMA];
    if (sigma) {
        const ulna_value value = ulna_tensor_value(sigma);
        if (!sigma->is_constant || ulna_value_get(&value, 0) != 0)
            return ULNA_OK;
    }
    ulna_step_desc step = {
        .kernel = "non_max_suppression",
        .state_size = sizeof(schedule),
        .reshape = reshape,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, node->attrs,
                                  sizeof(ulna_non_max_suppression_attrs));
}
