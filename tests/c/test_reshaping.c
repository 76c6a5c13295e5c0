/* Reshaping redoes only what has changed, and ends as a new session's would. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "support/buffers.h"
#include "support/expressions.h"
#include "support/programs.h"
#include "support/random_graph.h"
#include "support/toy.h"

static ulna_error error;

/* Runs `used`, and a new session on the same inputs. Returns whether they worked. */
static bool runs_as_a_new_session(runner used) {
    runner fresh = {used.model, new_session(used.model, (ulna_session_options){.threads = 1})};
    copy_inputs(fresh, used);
    ulna_error expected_error;
    ulna_status status = ulna_session_run(fresh.session, &expected_error);
    assert_int_equal(ulna_session_run(used.session, &error), status);
    if (status != ULNA_OK)
        assert_string_equal(error.message, expected_error.message);
    for (size_t i = 0; status == ULNA_OK && i < ulna_session_output_count(used.session); i++) {
        const ulna_value *actual = ulna_session_output(used.session, i);
        const ulna_value *expected = ulna_session_output(fresh.session, i);
        assert_shape(&actual->shape, expected->shape);
        assert_memory_equal(actual->data, expected->data, expected->size);
    }
    ulna_session_release(fresh.session);
    return status == ULNA_OK;
}

static run_setup setup_for(uint64_t seed) {
    run_setup setup = seed % 2 ? on_toy(seed / 2 % TOY_MEMORY_COUNT) : (run_setup){0};
    setup.skip_passes = seed % 5 < 2;
    return setup;
}

TEST(random_graphs_run_as_in_a_new_session) {
    size_t counts[2] = {0};
    for (uint64_t seed = 1; seed <= 150; seed++) {
        random_graph made = make_random_graph(seed);
        offer_backend(made.graph, toy_backend());
        runner run = finish_graph(made.graph, setup_for(seed));
        const ulna_shape *declared = ulna_session_declared_shape(run.session, 0);
        for (int round = 0; round < 8 && made.shape_count > 1; round++) {
            ulna_shape shape = made.shapes[random_between(0, (int64_t)made.shape_count - 1)];
            int64_t axis = random_between(0, shape.rank - 1);
            if (declared->dims[axis] == ULNA_UNKNOWN && random_between(0, 1))
                shape.dims[axis] = random_between(0, shape.dims[axis] + 1);
            resize_input(run, 0, shape);
            fill_random(ulna_session_input(run.session, 0));
            counts[runs_as_a_new_session(run)]++;
        }
        close_runner(run);
    }
    assert_true(counts[false] > 10 && counts[true] > 200);
}

/* Three inputs that are reshaped apart. Slices and concatenations are views, whose strides change
 * with a neighbour's width, and one part's shape depends on data. */
static ulna_graph *graph_of_views(ulna_graph *graph) {
    const ulna_shape matrix = SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN);
    ulna_tensor *a = add_input(graph, F32, matrix), *b = add_input(graph, F32, matrix);
    ulna_tensor *c = add_input(graph, F32, SHAPE(ULNA_UNKNOWN));
    ulna_tensor *positions = NODE(
        graph, ULNA_OP_RANGE,
        INPUTS(scalar_for(a, 0),
               NODE(graph, ULNA_OP_CAST, INPUTS(SQUEEZE(dimension_of(a, 1), 0)), .result = F32),
               scalar_for(a, 1)));
    ulna_tensor *waves = UNARY(SIN, WITH(MUL, positions, 0.5));
    ulna_tensor *left = BINARY(SUB, UNARY(ABS, a), waves), *right = UNARY(NEG, b);
    ulna_tensor *joined = CONCAT(1, left, right);
    add_output(WITH(MUL, softmax_of(joined, 1), 2));
    add_output(UNARY(EXP, slice_of(joined, 1, 1, 12)));
    ulna_tensor *grid =
        NODE(graph, ULNA_OP_BROADCAST,
             INPUTS(WITH(ADD, waves, 1), CONCAT(0, dimension_of(c, 0), dimension_of(a, 1))));
    add_output(CONCAT(0, WITH(MUL, grid, 3), WITH(ADD, left, 1)));
    ulna_tensor *found = NODE(graph, ULNA_OP_NONZERO, INPUTS(WITH(GREATER, c, 0)));
    add_output(found);
    add_output(BINARY(MUL, left, WITH(MUL, waves, 4)));
    add_output(NODE(graph, ULNA_OP_BROADCAST,
                    INPUTS(REDUCE(SUM, grid, 0, 1), NODE(graph, ULNA_OP_SHAPE, INPUTS(found)))));
    return graph;
}

static bool is_unlucky(void *user) {
    (void)user;
    return random_between(0, 20) == 0;
}

static void *allocate_unless_unlucky(void *may_fail, size_t size, size_t alignment) {
    if (*(bool *)may_fail && random_between(0, 3) == 0)
        return NULL;
    size = (size_t)ulna_round_up((int64_t)size + 1, (int64_t)alignment);
    void *memory = aligned_alloc(alignment, size);
    return memory ? memset(memory, 0xff, size) : NULL; /* what is read unwritten shows as NaN */
}

static void release(void *user, void *memory, size_t size) {
    (void)user, (void)size;
    free(memory);
}

static void change_shapes(runner run, ulna_shape shapes[3]) {
    int64_t size = random_between(0, 20);
    switch (random_between(0, 5)) {
    case 0:
        shapes[0].dims[0] = shapes[1].dims[0] = size;
        break;
    case 1:
        shapes[0].dims[1] = size;
        break;
    case 2:
        shapes[1].dims[1] = size;
        break;
    case 3:
        shapes[2].dims[0] = size;
        break;
    default:
        break;
    }
    for (size_t i = 0; i < 3; i++)
        resize_input(run, i, shapes[i]);
    if (random_between(0, 15) == 0) /* a mismatch, which the next round mends */
        resize_input(run, 1, SHAPE(shapes[1].dims[0] + 1, 3));
    for (size_t i = 0; i < 3; i++)
        fill_random(ulna_session_input(run.session, i));
}

TEST(failures_in_between_leave_no_trace) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        seed_random(seed);
        bool may_fail = false;
        ulna_allocator allocator = {allocate_unless_unlucky, release, &may_fail};
        ulna_graph *graph =
            graph_of_views(new_graph_with((ulna_runtime_options){.allocator = &allocator}));
        offer_backend(graph, toy_backend());
        runner run = finish_graph(graph, setup_for(seed));
        ulna_shape shapes[] = {SHAPE(3, 16), SHAPE(3, 16), SHAPE(4)};
        size_t working = 0, failed = 0;
        for (int round = 0; round < 200; round++) {
            change_shapes(run, shapes);
            if (random_between(0, 5) == 0) {
                ulna_buffer *buffer = random_between(0, 1) ? new_buffer(RAW_BYTES(1 << 14)) : NULL;
                bind_output(run, (size_t)random_between(0, 5), buffer, 0);
                ulna_buffer_release(buffer);
            }
            if (random_between(0, 3) == 0) {
                if (random_between(0, 3) == 0)
                    ulna_session_trim(run.session);
                may_fail = true;
                ulna_session_set_cancel_fn(run.session, is_unlucky, NULL);
                failed += ulna_session_run(run.session, NULL) != ULNA_OK;
                ulna_session_set_cancel_fn(run.session, NULL, NULL);
                may_fail = false;
            }
            if (random_between(0, 4) == 0)
                ulna_session_prepare(run.session, NULL);
            else
                working += runs_as_a_new_session(run);
        }
        assert_true(working > 100 && failed > 10);
        close_runner(run);
    }
}

/* A back end that negates, and checks what backend.h promises about reshaping. */

typedef struct spy_state {
    bool awaits_table;
    int64_t *table;
} spy_state;

static size_t spy_reshapes;

static int64_t stride_of(const ulna_value *value) {
    return value->row_stride ? value->row_stride : value->shape.dims[1];
}

static ulna_status spy_reshape(ulna_step_call *call) {
    spy_state *state = call->state;
    assert_false(state->awaits_table);
    assert_null(call->outputs[0]->data);
    assert_int_equal(call->inputs[0]->row_stride | call->outputs[0]->row_stride, 0);
    state->awaits_table = true;
    call->table_size = (size_t)call->outputs[0]->shape.dims[0] * sizeof(int64_t);
    spy_reshapes++;
    return ULNA_OK;
}

static void spy_fill_table(ulna_step_call *call) {
    spy_state *state = call->state;
    assert_true(state->awaits_table);
    *state = (spy_state){.table = call->table};
    for (int64_t row = 0; row < call->outputs[0]->shape.dims[0]; row++)
        state->table[row] = row * stride_of(call->outputs[0]);
}

static ulna_status spy_run(ulna_step_call *call) {
    const spy_state *state = call->state;
    const ulna_value *x = call->inputs[0], *y = call->outputs[0];
    assert_false(state->awaits_table);
    assert_ptr_equal(state->table, call->table);
    for (int64_t row = 0; row < y->shape.dims[0]; row++)
        for (int64_t i = 0; i < y->shape.dims[1]; i++)
            ((float *)y->data)[state->table[row] + i] = -((float *)x->data)[row * stride_of(x) + i];
    return ULNA_OK;
}

static ulna_status spy_create(const ulna_backend_config *config, void **instance,
                              ulna_error *failure) {
    (void)failure;
    *instance = (void *)config->host;
    return ULNA_OK;
}

static void spy_destroy(void *instance) {
    (void)instance;
}

static ulna_status spy_supports(void *instance, const ulna_node *node, ulna_error *reason) {
    (void)instance, (void)reason;
    return node->op == ULNA_OP_UNARY ? ULNA_OK : ULNA_ERROR_UNSUPPORTED;
}

static ulna_status spy_compile(void *instance, ulna_compiler *compiler,
                               const ulna_node *const *nodes, size_t count, ulna_error *failure) {
    const ulna_host *host = instance;
    for (size_t i = 0; i < count; i++) {
        ulna_step_desc step = {
            .size = sizeof step,
            .kernel = "spy",
            .nodes = &nodes[i],
            .node_count = 1,
            .inputs = (const ulna_tensor *const *)nodes[i]->inputs,
            .input_count = 1,
            .outputs = (const ulna_tensor *const *)nodes[i]->outputs,
            .output_count = 1,
            .strided_inputs = 1,
            .strided_outputs = 1,
            .state_size = sizeof(spy_state),
            .reshape = spy_reshape,
            .fill_table = spy_fill_table,
            .run = spy_run,
        };
        assert_ok(host->add_step(compiler, &step, failure), failure);
    }
    return ULNA_OK;
}

static size_t count_reshapes(runner run, runner expected, size_t input, ulna_shape shape) {
    resize_input(run, input, shape);
    spy_reshapes = 0;
    assert_runners_agree(run, expected, 0);
    return spy_reshapes;
}

TEST(a_step_is_reshaped_only_for_new_shapes_or_strides) {
    ulna_graph *graph = new_graph();
    ulna_backend spy = toy_backend();
    offer_backend(graph, (ulna_backend){sizeof spy, "spy", spy.describe, spy_create, spy_destroy,
                                        spy_supports, .compile = spy_compile});
    ulna_tensor *negated[3];
    for (size_t i = 0; i < 3; i++)
        negated[i] = UNARY(NEG, add_input(graph, F32, SHAPE(ULNA_UNKNOWN, ULNA_UNKNOWN)));
    add_output(CONCAT(1, negated[0], negated[1]));
    add_output(negated[2]);
    runner expected = open_runner(graph, REFERENCE);
    runner run = finish_graph(graph, (run_setup){.backends = "spy,cpu"});
    resize_input(run, 0, SHAPE(3, 16));
    assert_int_equal(count_reshapes(run, expected, 1, SHAPE(3, 16)), 3);
    assert_int_equal(count_reshapes(run, expected, 1, SHAPE(3, 16)), 0);
    assert_int_equal(count_reshapes(run, expected, 2, SHAPE(500, 2)), 1);
    /* The first negation lies in the concatenation, whose rows have become longer. */
    assert_int_equal(count_reshapes(run, expected, 1, SHAPE(3, 24)), 2);
    assert_int_equal(count_reshapes(run, expected, 2, SHAPE(1, 2)), 1);
    close_runner(run);
    close_runner(expected);
}

/* Layers that each append to a cache, and attend to it. */
static ulna_graph *graph_of_caches(size_t layers) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(1, 32));
    for (size_t i = 0; i < layers; i++) {
        ulna_tensor *past = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 32));
        ulna_tensor *present = CONCAT(0, past, UNARY(TANH, x));
        add_output(present);
        x = BINARY(ADD, x,
                   matmul_of(softmax_of(matmul_of(x, TRANSPOSE(present, 1, 0)), 1), present));
    }
    add_output(x);
    return graph;
}

TEST(a_growing_cache_keeps_the_arena_as_small_as_a_new_session_would) {
    enum {
        LAYERS = 6
    };
    runner run = finish_graph(graph_of_caches(LAYERS), (run_setup){.skip_passes = true});
    for (int64_t length = 0; length < 150; length++) {
        for (size_t i = 0; i <= LAYERS; i++) {
            resize_input(run, i, SHAPE(i ? length : 1, 32));
            fill_random(ulna_session_input(run.session, i));
        }
        assert_true(runs_as_a_new_session(run));
        runner fresh = {run.model, new_session(run.model, (ulna_session_options){.threads = 1})};
        copy_inputs(fresh, run);
        run_once(fresh);
        size_t searched = memory_of(fresh.session).arena_bytes;
        assert_in_range(memory_of(run.session).arena_bytes, 0, searched + searched / 100);
        assert_true(ulna_session_arena_size(run.session, NULL) >=
                    ulna_session_arena_size(fresh.session, NULL));
        ulna_session_release(fresh.session);
    }
    close_runner(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_run_as_in_a_new_session),
        cmocka_unit_test(failures_in_between_leave_no_trace),
        cmocka_unit_test(a_step_is_reshaped_only_for_new_shapes_or_strides),
        cmocka_unit_test(a_growing_cache_keeps_the_arena_as_small_as_a_new_session_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
