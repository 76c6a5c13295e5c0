/* Working memory: how much, whose, and who plans it. */
#include <string.h>

#include "support/buffers.h"
#include "support/expressions.h"
#include "support/programs.h"
#include "support/random_graph.h"

static ulna_error error;

/* Its steps neither fuse nor work in place, and a loop gives it a second frame. */
static runner open_network(ulna_graph *graph, int64_t width) {
    ulna_tensor *x = add_input(graph, F32, SHAPE(4, width));
    for (int i = 0; i < 3; i++)
        x = softmax_of(matmul_of(x, add_random(graph, F32, SHAPE(width, width))), 0);
    add_output(add_doubling_loop(x, NUMBER(graph, I32, 2)));
    runner run = finish_graph(graph, (run_setup){0});
    fill_random(ulna_session_input(run.session, 0));
    return run;
}

typedef struct answer {
    float numbers[4 * 64];
} answer;

static answer answer_of(runner run) {
    answer result = {0};
    const ulna_value *output = run_once(run);
    memcpy(result.numbers, output->data, output->size);
    return result;
}

static void assert_answers(runner run, const answer *expected) {
    answer actual = answer_of(run);
    assert_memory_equal(&actual, expected, sizeof actual);
}

/* Not every set of lifetimes has a plan that good: in about one graph of 200 a large tensor must
 * lie at one end of the arena for one neighbour's sake, and in the middle for another's. */
TEST(the_arena_is_within_a_tenth_of_what_is_alive_at_once) {
    size_t arenas = 0, alive = 0, misses = 0;
    for (uint64_t seed = 1; seed <= 500; seed++) {
        random_graph made = make_random_graph(seed);
        runner run = finish_graph(made.graph, (run_setup){0});
        resize_input(run, 0, made.shapes[0]);
        assert_ok(ulna_session_prepare(run.session, &error), &error);
        ulna_memory_report memory = memory_of(run.session);
        assert_in_range(memory.arena_bytes, memory.live_bytes, memory.live_bytes * 3 / 2);
        misses += memory.arena_bytes > memory.live_bytes + memory.live_bytes / 10;
        arenas += memory.arena_bytes;
        alive += memory.live_bytes;
        close_runner(run);
    }
    assert_in_range(misses, 0, 8);
    assert_in_range(arenas, alive, alive + alive / 100);
}

TEST(a_chain_needs_only_its_two_largest_neighbours) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(1, 16));
    static const int64_t widths[] = {64, 256, 32, 128, 160, 16};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
        x = matmul_of(x, add_random(graph, F32, SHAPE(x->shape.dims[1], widths[i])));
    add_output(x);
    runner run = finish_graph(graph, REFERENCE);
    run_once(run);
    assert_int_equal(memory_of(run.session).live_bytes, (64 + 256) * sizeof(float));
    assert_int_equal(memory_of(run.session).arena_bytes, (64 + 256) * sizeof(float));
    close_runner(run);
}

TEST(the_users_allocator_serves_all_tensor_memory_and_an_idle_session_gives_it_up) {
    ledger counts = {0};
    ulna_allocator allocator = ledger_allocator(&counts);
    runner run = open_network(new_graph_with((ulna_runtime_options){.allocator = &allocator}), 64);
    size_t idle = counts.bytes_held;
    answer expected = answer_of(run);
    ulna_memory_report memory = memory_of(run.session);
    assert_true(memory.weight_bytes >= 3 * 64 * 64 * sizeof(float));
    assert_true(idle >= memory.weight_bytes + memory.input_bytes);
    assert_true(counts.bytes_held >= idle + memory.arena_bytes);

    ulna_session_trim(run.session);
    assert_int_equal(counts.bytes_held, idle);
    assert_int_equal(memory_of(run.session).arena_bytes, 0);
    assert_null(ulna_session_output(run.session, 0)->data);
    assert_answers(run, &expected);
    close_runner(run);
    assert_int_equal(counts.bytes_held, 0);
}

TEST(sessions_share_the_users_arena) {
    runner runs[] = {open_network(new_graph(), 64), open_network(new_graph(), 24)};
    answer expected[] = {answer_of(runs[0]), answer_of(runs[1])};
    size_t size = ulna_session_arena_size(runs[0].session, NULL);
    assert_true(size > ulna_session_arena_size(runs[1].session, NULL));
    ulna_buffer *arena = new_buffer(RAW_BYTES(size));
    uint8_t *bytes = NULL;
    assert_ok(ulna_buffer_map(arena, ULNA_WRITE, (void **)&bytes, &error), &error);
    for (int i = 0; i < 2; i++)
        assert_ok(ulna_session_set_arena(runs[i].session, arena, &error), &error);
    for (int i = 0; i < 4; i++) {
        memset(bytes, 0xff, size);
        assert_answers(runs[i % 2], &expected[i % 2]);
        const uint8_t *output = ulna_session_output(runs[i % 2].session, 0)->data;
        assert_in_range(output - bytes, 0, size - 1);
    }

    ulna_buffer *small = new_view(arena, SHAPE(0), SHAPE((int64_t)size - 1));
    ulna_buffer *crooked = new_view(arena, SHAPE(4), SHAPE(64));
    assert_fails(ulna_session_set_arena(runs[0].session, crooked, &error), &error, "aligned to 64");
    assert_ok(ulna_session_set_arena(runs[0].session, small, &error), &error);
    assert_fails(ulna_session_run(runs[0].session, &error), &error, "are needed");
    assert_ok(ulna_session_set_arena(runs[0].session, NULL, &error), &error);
    assert_answers(runs[0], &expected[0]);
    ulna_buffer_release(small);
    ulna_buffer_release(crooked);
    ulna_buffer_release(arena);
    close_runner(runs[0]);
    close_runner(runs[1]);
}

static void assert_ascending(void *user, const ulna_placement *place) {
    size_t *end = user;
    assert_null(place->owner);
    assert_true(place->offset >= *end);
    *end = place->offset + place->size;
}

TEST(the_debugging_planner_reuses_nothing) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(4, 4));
    add_output(softmax_of(RESHAPE(softmax_of(softmax_of(x, 0), 1), 2, 8), 1));
    runner run = finish_graph(graph, (run_setup){0});
    fill_random(ulna_session_input(run.session, 0));
    answer expected = answer_of(run);
    assert_ok(ulna_session_set_planner(run.session, ulna_planner_without_reuse(), &error), &error);
    assert_answers(run, &expected);
    size_t end = 0;
    ulna_session_visit_plan(run.session, assert_ascending, &end);
    assert_int_equal(end, 4 * 16 * sizeof(float));
    close_runner(run);
}

static ulna_status pile_up(void *user, ulna_plan_block *blocks, size_t count, size_t alignment,
                           ulna_error *failure) {
    (void)alignment, (void)failure;
    for (size_t i = 0; i < count; i++)
        blocks[i] = (ulna_plan_block){.offset = *(size_t *)user};
    return ULNA_OK;
}

TEST(a_users_plan_is_validated) {
    runner run = open_network(new_graph(), 16);
    answer expected = answer_of(run);
    size_t offset = 0;
    ulna_planner planner = {sizeof planner, pile_up, .user = &offset};
    assert_ok(ulna_session_set_planner(run.session, &planner, &error), &error);
    assert_fails(ulna_session_run(run.session, &error), &error, "overlap, and both live in step");
    offset = 8;
    assert_fails(ulna_session_run(run.session, &error), &error, "not a multiple of 64");
    offset = -(size_t)64;
    assert_fails(ulna_session_run(run.session, &error), &error, "beyond any arena");
    assert_ok(ulna_session_set_planner(run.session, NULL, &error), &error);
    assert_answers(run, &expected);
    close_runner(run);
}

TEST(the_default_planner_makes_valid_plans_of_any_size) {
    static ulna_plan_block blocks[3000];
    for (size_t count = 0; count <= 3000; count = count < 60 ? count + 1 : count * 7) {
        for (size_t i = 0; i < count; i++) {
            size_t life = (size_t)random_between(0, random_between(0, 9) ? 3 : (int64_t)count);
            blocks[i] = (ulna_plan_block){64 * (size_t)random_between(0, 50), i, i + life, 0};
        }
        assert_ok(ulna_planner_compact()->plan(NULL, blocks, count, 64, &error), &error);
        assert_ok(ulna_plan_validate(blocks, count, 64, NULL, &error), &error);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_arena_is_within_a_tenth_of_what_is_alive_at_once),
        cmocka_unit_test(a_chain_needs_only_its_two_largest_neighbours),
        cmocka_unit_test(
            the_users_allocator_serves_all_tensor_memory_and_an_idle_session_gives_it_up),
        cmocka_unit_test(sessions_share_the_users_arena),
        cmocka_unit_test(the_debugging_planner_reuses_nothing),
        cmocka_unit_test(a_users_plan_is_validated),
        cmocka_unit_test(the_default_planner_makes_valid_plans_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
