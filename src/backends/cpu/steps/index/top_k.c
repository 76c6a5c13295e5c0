/* TOP_K. Each element becomes an unsigned key, in which the best is the lowest. A line is read
 * once, and an element is a candidate only if it beats the kth best so far, which few do. */
#include "backends/cpu/codings.h"
#include "backends/cpu/steps/index/elements.h"
#include "backends/cpu/steps/steps.h"
#include "ops/support/sort.h"
#include "ops/support/walk.h"

enum {
    /* Up to this k, inserting each candidate in its place is quicker than sorting batches. */
    MOST_INSERTED = 64,
    BLOCK = 32, /* floats that are compared with the kth best before any becomes a key */
    /* In lines up to this long, the best so far changes too often to branch on. */
    SHORT_LINE = 128,
    CYCLES_PER_RESULT = 60,
};

typedef struct ranker {
    ulna_top_k_attrs attrs;
    ulna_key_format keys;
} ranker;

typedef struct schedule {
    ulna_lines from, to;
    int64_t capacity; /* for candidates */
    double cycles;
} schedule;

/* The best of a line so far. Equal keys are always in the order of their indices. */
typedef struct candidates {
    ulna_keyed *items, *spare;
    int64_t count, k, capacity;
    ulna_keyed kth; /* as of the last sorting */
} candidates;

static ulna_status reshape(ulna_step_call *call) {
    const ranker *r = call->compiled;
    const ulna_shape *shape = &call->inputs[0]->shape;
    const int axis = ulna_axis_index(r->attrs.axis, shape->rank);
    schedule *s = call->state;
    s->from = ulna_lines_of(shape, axis, axis);
    s->to = ulna_lines_of(&call->outputs[0]->shape, axis, axis);
    s->capacity = ulna_min(2 * s->to.length, s->from.length);
    /* Threads share lines, so a lone one needs the scratch memory of only one thread. */
    const double each = (double)s->from.length + (double)s->to.length * CYCLES_PER_RESULT;
    s->cycles = s->from.count > 1 ? (double)s->from.count * each : 0;
    if (s->from.count > 0)
        ulna_cpu_ask_scratch(call, s->cycles, 2 * s->capacity * (int64_t)sizeof(ulna_keyed));
    return ULNA_OK;
}

static void keep_best(candidates *c) {
    ulna_sort_keyed(&c->items, &c->spare, c->count);
    c->count = c->k;
    c->kth = c->items[c->k - 1];
}

static inline void admit(candidates *c, ulna_keyed item) {
    if (c->k <= MOST_INSERTED) {
        ulna_insert_keyed(c->items, c->k - 1, item);
        c->kth = c->items[c->k - 1];
        return;
    }
    c->items[c->count++] = item;
    if (c->count == c->capacity)
        keep_best(c);
}

/* False only if no float32 or float64 of the block beats the one at `bound`. */
SPECIALIZED bool may_beat(const void *block, const void *bound, int size, bool smallest) {
    int beats = 0;
    if (size == sizeof(float)) {
        const float *x = block, limit = *(const float *)bound;
        for (int i = 0; i < BLOCK; i++)
            beats |= (smallest ? x[i] >= limit : x[i] <= limit) ? 0 : -1;
    } else {
        const double *x = block, limit = *(const double *)bound;
        for (int i = 0; i < BLOCK && !beats; i++)
            beats = !(smallest ? x[i] >= limit : x[i] <= limit);
    }
    return beats;
}

SPECIALIZED void rank_line(candidates *c, const ranker *r, const char *x, const ulna_lines *lines,
                           int size, bool is_float) {
    const ulna_key_format keys = r->keys;
    const int64_t length = lines->length, stride = lines->stride * size;
    const bool skips_blocks = is_float && size >= 4 && lines->stride == 1;
    if (c->k == 1 && length <= SHORT_LINE) {
        ulna_keyed best = {UINT64_MAX, 0};
        for (int64_t i = 0; i < length; i++) {
            const uint64_t key = ulna_key_of(keys, x + i * stride, size, is_float);
            best.index = key < best.key ? i : best.index;
            best.key = key < best.key ? key : best.key;
        }
        c->items[0] = best;
        return;
    }
    const int64_t admitted = c->k <= MOST_INSERTED ? c->k : c->capacity;
    for (int64_t i = 0; i < admitted; i++)
        c->items[i] = (ulna_keyed){ulna_key_of(keys, x + i * stride, size, is_float), i};
    c->count = admitted;
    keep_best(c);
    for (int64_t first = admitted; first < length; first += BLOCK) {
        const int64_t end = ulna_min(first + BLOCK, length);
        const char *block = x + first * stride, *bound = x + c->kth.index * stride;
        if (skips_blocks && end - first == BLOCK &&
            !(r->attrs.smallest ? may_beat(block, bound, size, true)
                                : may_beat(block, bound, size, false)))
            continue;
        for (int64_t i = first; i < end; i++) {
            const uint64_t key = ulna_key_of(keys, x + i * stride, size, is_float);
            if (key < c->kth.key)
                admit(c, (ulna_keyed){key, i});
        }
    }
    if (c->count > c->k)
        keep_best(c);
}

static void rank_any_line(candidates *c, const ranker *r, const char *x, const ulna_lines *lines) {
    const int size = r->keys.size;
    if (r->keys.infinity && size == 4)
        rank_line(c, r, x, lines, 4, true);
    else if (r->keys.infinity && size == 8)
        rank_line(c, r, x, lines, 8, true);
    else if (r->keys.infinity)
        rank_line(c, r, x, lines, 2, true);
    else if (size == 4)
        rank_line(c, r, x, lines, 4, false);
    else if (size == 8)
        rank_line(c, r, x, lines, 8, false);
    else
        rank_line(c, r, x, lines, size, false);
}

static void rank_lines(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const ulna_step_call *call = context;
    const ranker *r = call->compiled;
    const schedule s = *(const schedule *)call->state;
    const ulna_index_list indices = ulna_index_list_of(call->outputs[1]);
    const int64_t size = r->keys.size;
    char *values = call->outputs[0]->data;
    ulna_keyed *memory = thread.scratch;
    candidates c = {memory, memory + s.capacity, .k = s.to.length, .capacity = s.capacity};
    for (int64_t line = first; line < end; line++) {
        const char *x = (const char *)call->inputs[0]->data + ulna_line_start(&s.from, line) * size;
        rank_any_line(&c, r, x, &s.from);
        for (int64_t i = 0, at = ulna_line_start(&s.to, line); i < c.k; i++, at += s.to.stride) {
            const int64_t index = c.items[i].index;
            ulna_copy_element(values + at * size, x + index * s.from.stride * size, size);
            ulna_store_index(indices, at, index);
        }
    }
}

static ulna_status run(ulna_step_call *call) {
    const schedule *s = call->state;
    ulna_cpu_run_ranges(call, s->from.count, s->cycles, rank_lines, call);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_top_k(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_tensor *x = node->inputs[0];
    const ulna_top_k_attrs *attrs = node->attrs;
    if (!ulna_codings_match(x, node->outputs[0]) || !ulna_has_whole_bytes(node->outputs[1]) ||
        !ulna_has_keys(x->type, &x->quant))
        return ULNA_OK;
    ranker r = {*attrs, ulna_key_format_of(x->type, !attrs->smallest)};
    ulna_step_desc step = {
        .kernel = "top_k",
        .state_size = sizeof(schedule),
        .reshape = reshape,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, &r, sizeof r);
}
