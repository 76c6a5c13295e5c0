/* Block weights, rotations and key-value caches on the default device, against the reference. The
 * arguments are patterns for the names of the tests to run, and to skip. */
#include <ulna/state.h>

#include "checks.h"
#include "runtime/session.h"
#include "support/random.h"

enum {
    DEPTH = 256,
    BLOCK_TYPES = ULNA_IQ4_NL - ULNA_Q4_0 + 1,
    POSITION = 2, /* among the inputs */
};

static ulna_tensor *product_with(ulna_tensor *x, ulna_tensor *weights, ulna_tensor *bias) {
    return NODE(x->graph, ULNA_OP_MATMUL, INPUTS(x, weights, bias),
                ATTRS(matmul, .transpose_b = true, .dynamic_range = ULNA_DYNAMIC_BLOCKS));
}

static ulna_tensor *product(ulna_tensor *x, ulna_type type, int64_t columns, bool has_bias) {
    return product_with(x, add_random(x->graph, PLAIN(type), SHAPE(columns, DEPTH)),
                        has_bias ? add_random(x->graph, F32, SHAPE(columns)) : NULL);
}

TEST(every_form_of_blocks_is_multiplied_and_looked_up) {
    const encoding integers[] = {
        {ULNA_UINT4, 0x1p-5F, 8, true, 1, 32},
        {ULNA_INT4, 0.03F, 0, true, 1, 64},
        {ULNA_UINT8, 0.003F, 100, true, 1, 64},
        {ULNA_INT8, 0x1p-8F, 0, true, 1, 32},
    };
    for (int i = 0; i < BLOCK_TYPES + (int)(sizeof integers / sizeof *integers); i++) {
        ulna_tensor *x = input(F32, SHAPE(i % 3 ? 1 : 9, 2 * DEPTH));
        const encoding form =
            i < BLOCK_TYPES ? PLAIN((ulna_type)(ULNA_Q4_0 + i)) : integers[i - BLOCK_TYPES];
        ulna_tensor *weights = add_random(x->graph, form, SHAPE(5, 2 * DEPTH));
        add_output(product_with(x, weights, NULL));
        CHECK(NODE(x->graph, ULNA_OP_GATHER, INPUTS(weights, INTEGERS(x->graph, 4, 0, -2)),
                   .result = F32),
              2, USUAL);
    }
}

static ulna_tensor *normalized(ulna_tensor *x) {
    return NODE(x->graph, ULNA_OP_NORMALIZE, INPUTS(x, add_random(x->graph, F32, SHAPE(DEPTH))),
                ATTRS(normalize, ULNA_NORMALIZE_RMS, .first_axis = -1, .last_axis = -1));
}

TEST(blocks_take_in_norms_and_siblings) {
    for (int64_t tokens = 1; tokens < 12; tokens += 10) {
        ulna_tensor *x = normalized(input(F32, SHAPE(1, tokens, DEPTH)));
        ulna_tensor *q = product(x, ULNA_Q4_0, 6, true), *k = product(x, ULNA_Q4_0, 3, false);
        ulna_tensor *v = product(x, ULNA_Q4_0, 5, true);
        add_output(RESHAPE(q, tokens, 2, 3));
        add_output(k);
        CHECK(v, 1, USUAL);
    }
}

TEST(blocks_take_in_a_gate) {
    ulna_tensor *x = normalized(input(F32, SHAPE(1, DEPTH)));
    ulna_tensor *gate = UNARY(SILU, product(x, ULNA_Q4_K, 7, true));
    CHECK(BINARY(MUL, gate, product(x, ULNA_Q4_K, 7, false)), 1, USUAL);
}

TEST(a_residual_may_broadcast_either_way) {
    for (int has_blocks = 0; has_blocks < 2; has_blocks++) {
        ulna_tensor *x = input(F32, SHAPE(1, DYNAMIC, DEPTH));
        ulna_graph *graph = x->graph;
        ulna_tensor *y = has_blocks ? product(x, ULNA_Q4_0, 8, true)
                                    : NODE(graph, ULNA_OP_MATMUL,
                                           INPUTS(x, add_random(graph, F32, SHAPE(DEPTH, 8))));
        add_output(BINARY(ADD, y, add_input(graph, F32, SHAPE(1, DYNAMIC, 8))));
        runner actual = open_runner(graph, (run_setup){.backends = "opencl"});
        runner expected = open_runner(graph, REFERENCE);
        assert_int_equal(count_device_steps(actual.model), 1);
        for (int i = 1; i < 4; i++) {
            resize_input(actual, 0, SHAPE(1, i & 1 ? 9 : 1, DEPTH));
            resize_input(actual, 1, SHAPE(1, i & 2 ? 9 : 1, 8));
            assert_runners_agree(actual, expected, 1e-5);
        }
        close_runner(actual);
        close_runner(expected);
        ulna_graph_release(graph);
    }
}

TEST(extreme_rows_are_normalized_or_spoil_only_themselves) {
    ulna_tensor *x = input(F32, SHAPE(4, DEPTH));
    ulna_tensor *factors =
        add_constant(x->graph, F32, SHAPE(4, 1), REALS(0x1p100, 0x1p-100, 1, NAN));
    CHECK(product(normalized(BINARY(MUL, x, factors)), ULNA_Q8_0, 3, false), 2, USUAL);
}

static ulna_tensor *rotated(ulna_tensor *x, ulna_tensor *angles, bool interleaved) {
    return NODE(x->graph, ULNA_OP_ROTATE, INPUTS(x, angles, angles),
                ATTRS(rotate, .interleaved = interleaved));
}

TEST(rotations_broadcast) {
    for (int interleaved = 0; interleaved < 2; interleaved++) {
        ulna_tensor *x = input(F32, SHAPE(2, 1, 10));
        CHECK(rotated(x, add_input(x->graph, F32, SHAPE(3, 8)), interleaved), 1, USUAL);
    }
}

/* Queries, keys and values are cut from one input, which has up to 4 + 2 + 2 heads. */
static ulna_graph *cached_layer(int64_t heads, int64_t depth, bool is_plain) {
    ulna_tensor *all = input(F32, SHAPE(1, DYNAMIC, 8, depth));
    ulna_graph *graph = all->graph;
    ulna_tensor *angles = add_input(graph, F32, SHAPE(1, DYNAMIC, 1, 4));
    ulna_tensor *position = add_input(graph, I64, SCALAR);
    ulna_tensor *q = slice_of(all, 2, 0, heads), *k = slice_of(all, 2, 4, 6),
                *v = slice_of(all, 2, 6, 8);
    add_output(NODE(graph, ULNA_OP_CACHED_ATTENTION,
                    INPUTS(is_plain ? q : rotated(q, angles, false),
                           is_plain ? k : rotated(k, angles, false), v, position,
                           is_plain ? add_random(graph, F32, SHAPE(heads, 1, 80)) : NULL, NULL,
                           is_plain ? INTEGERS(graph, 2) : NULL),
                    ATTRS(cached_attention, .scale = 0.9F, .softcap = is_plain ? 2 : 0)));
    return graph;
}

static void run_tokens(runner actual, runner expected, int64_t position, int64_t count) {
    for (size_t i = 0; i <= POSITION; i++) {
        ulna_shape shape = ulna_session_input(actual.session, i)->shape;
        shape.dims[1] = i < POSITION ? count : 0;
        resize_input(actual, i, shape);
        resize_input(expected, i, shape);
        const ulna_value *x = ulna_session_input(actual.session, i);
        fill_random(x);
        if (i == POSITION)
            *(int64_t *)x->data = position;
        memcpy(ulna_session_input(expected.session, i)->data, x->data, x->size);
    }
    const ulna_value *ours = run_once(actual), *theirs = run_once(expected);
    for (int64_t i = 0; i < ulna_shape_count(&theirs->shape); i++)
        assert_true(fabs(ulna_value_get(ours, i) - ulna_value_get(theirs, i)) < 2e-5);
}

/* The cache grows past its first page, is cut, and at last moves to the host and back. */
static void check_cache(ulna_type type, int64_t heads, int64_t depth, bool is_plain) {
    ulna_graph *graph = cached_layer(heads, depth, is_plain);
    runner actual = open_runner(graph, (run_setup){"opencl", .skip_passes = true});
    runner expected = open_runner(graph, REFERENCE);
    assert_int_equal(count_device_steps(actual.model), 1);
    actual.session->kv_caches[0].cache.type = expected.session->kv_caches[0].cache.type = type;
    run_tokens(actual, expected, 0, 63);
    run_tokens(actual, expected, 63, 1);
    run_tokens(actual, expected, 64, 1);
    run_tokens(actual, expected, 60, 7);
    assert_int_equal(ulna_copy_kv_caches(expected.session, actual.session), ULNA_OK);
    run_tokens(actual, expected, 67, 1);
    assert_int_equal(ulna_copy_kv_caches(actual.session, expected.session), ULNA_OK);
    run_tokens(actual, expected, 68, 1);
    close_runner(actual);
    close_runner(expected);
    ulna_graph_release(graph);
}

TEST(caches_stay_on_the_device) {
    check_cache(ULNA_FLOAT32, 4, 8, false);
    check_cache(ULNA_FLOAT32, 2, 8, false);
}

/* Without a rotation, both back ends round the very same numbers. */
TEST(every_type_of_cache_is_read_with_masks) {
    check_cache(ULNA_FLOAT16, 4, 8, true);
    check_cache(ULNA_INT8, 2, 5, true);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_blocks_is_multiplied_and_looked_up),
        cmocka_unit_test(blocks_take_in_norms_and_siblings),
        cmocka_unit_test(blocks_take_in_a_gate),
        cmocka_unit_test(a_residual_may_broadcast_either_way),
        cmocka_unit_test(extreme_rows_are_normalized_or_spoil_only_themselves),
        cmocka_unit_test(rotations_broadcast),
        cmocka_unit_test(caches_stay_on_the_device),
        cmocka_unit_test(every_type_of_cache_is_read_with_masks),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    if (argc > 2)
        cmocka_set_skip_filter(argv[2]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
