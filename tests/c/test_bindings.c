/* Running in the user's buffers. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/buffers.h"
#include "support/expressions.h"
#include "support/programs.h"
#include "support/random_graph.h"
#include "support/toy.h"

static ulna_error error;

/* y = 2 * x + 1, for four floats. */
static runner open_line(void) {
    ulna_graph *graph = new_graph();
    add_output(plus(WITH(MUL, add_input(graph, F32, SHAPE(2, 2)), 2), 1));
    return finish_graph(graph, (run_setup){0});
}

typedef struct addresses {
    const void *read, *written;
} addresses;

static ulna_status keep_shape(void *user, ulna_call *call) {
    (void)user;
    call->outputs[0]->type = call->inputs[0]->type;
    call->outputs[0]->shape = call->inputs[0]->shape;
    return ULNA_OK;
}

static ulna_status note_addresses(void *user, ulna_call *call) {
    *(addresses *)user = (addresses){call->inputs[0]->data, call->outputs[0]->data};
    memcpy(call->outputs[0]->data, call->inputs[0]->data, call->inputs[0]->size);
    return ULNA_OK;
}

TEST(a_kernel_works_at_the_users_addresses_even_behind_reshapes) {
    addresses seen;
    ulna_runtime *runtime = new_runtime((ulna_runtime_options){0});
    ulna_custom_op spy = {sizeof spy, "spy", keep_shape, note_addresses, .user = &seen};
    assert_ok(ulna_runtime_register_op(runtime, &spy, &error), &error);
    ulna_graph *graph = new_graph_in(runtime);
    ulna_tensor *x = RESHAPE(add_input(graph, F32, SHAPE(2, 2)), 4), *y = NULL;
    ulna_node_desc node = {sizeof node,   ULNA_OP_CUSTOM,    .inputs = &x,        .input_count = 1,
                           .outputs = &y, .output_count = 1, .custom_name = "spy"};
    assert_ok(ulna_graph_add_node(graph, &node, &error), &error);
    add_output(RESHAPE(y, 1, 4));
    runner run = finish_graph(graph, (run_setup){0});

    float frames[3][4] = {{1, 2, 3, 4}};
    for (int i = 0; i < 2; i++) {
        ulna_buffer *input = import_pointer(FLOATS_OF(2, 2), frames[i]);
        ulna_buffer *output = import_pointer(FLOATS_OF(1, 4), frames[i + 1]);
        bind_input(run, 0, input, ULNA_BIND_ZERO_COPY);
        bind_output(run, 0, output, ULNA_BIND_ZERO_COPY);
        ulna_buffer_release(input);
        ulna_buffer_release(output);
        assert_null(strstr(run_profiled(run.session).text, "copy"));
        assert_ptr_equal(seen.read, frames[i]);
        assert_ptr_equal(seen.written, frames[i + 1]);
        assert_ptr_equal(ulna_session_output(run.session, 0)->data, frames[i + 1]);
        assert_null(ulna_session_why_input_copied(run.session, 0));
        assert_null(ulna_session_why_output_copied(run.session, 0));
    }
    assert_memory_equal(frames[2], frames[0], sizeof frames[0]);
    close_runner(run);
}

TEST(misaligned_buffers_are_copied_or_refused) {
    runner run = open_line();
    _Alignas(4) char bytes[40];
    ulna_buffer *input = import_pointer(FLOATS_OF(2, 2), bytes + 1);
    ulna_buffer *output = import_pointer(FLOATS_OF(2, 2), bytes + 18);
    assert_fails(ulna_session_bind_input(run.session, 0, input, ULNA_BIND_ZERO_COPY, &error),
                 &error, "not aligned");
    assert_fails(ulna_session_bind_output(run.session, 0, output, ULNA_BIND_ZERO_COPY, &error),
                 &error, "not aligned");
    bind_input(run, 0, input, 0);
    bind_output(run, 0, output, 0);
    write_floats(input, REALS(1, 2, 3, 4));
    kernel_log log = run_profiled(run.session);
    assert_non_null(strstr(log.text, "copy:input"));
    assert_non_null(strstr(log.text, "copy:output"));
    assert_floats(output, REALS(3, 5, 7, 9));
    assert_non_null(strstr(ulna_session_why_input_copied(run.session, 0), "not aligned"));
    assert_non_null(strstr(ulna_session_why_output_copied(run.session, 0), "not aligned"));
    ulna_buffer_release(input);
    ulna_buffer_release(output);
    close_runner(run);
}

TEST(views_with_gaps_and_overlapping_buffers_are_copied) {
    runner run = open_line();
    ulna_buffer *whole = new_buffer(FLOATS_OF(3, 3));
    write_floats(whole, REALS(1, 2, 0, 3, 4, 0, 0, 0, 0));
    ulna_buffer *input = new_view(whole, SHAPE(0, 0), SHAPE(2, 2));
    ulna_buffer *output = new_view(whole, SHAPE(1, 1), SHAPE(2, 2));
    bind_input(run, 0, input, 0);
    bind_output(run, 0, output, 0);
    run_once(run);
    assert_floats(whole, REALS(1, 2, 0, 3, 3, 5, 0, 7, 9));

    ulna_buffer *both = new_buffer(FLOATS_OF(2, 2));
    write_floats(both, REALS(0, 1, 2, 3));
    bind_input(run, 0, both, 0);
    bind_output(run, 0, both, 0);
    run_once(run);
    run_once(run);
    assert_floats(both, REALS(3, 7, 11, 15));
    assert_non_null(strstr(ulna_session_why_output_copied(run.session, 0), "overlaps"));
    bind_output(run, 0, both, ULNA_BIND_ZERO_COPY);
    assert_fails(ulna_session_run(run.session, &error), &error, "overlaps");
    assert_floats(both, REALS(3, 7, 11, 15));

    ulna_buffer *all[] = {whole, input, output, both};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        ulna_buffer_release(all[i]);
    close_runner(run);
}

TEST(an_output_that_overlaps_an_input_by_way_of_another_is_copied) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(2));
    add_output(plus(x, 10));
    add_output(plus(x, 20));
    add_output(plus(x, 30));
    runner run = finish_graph(graph, (run_setup){0});
    ulna_buffer *whole = new_buffer(FLOATS_OF(6));
    write_floats(whole, REALS(1, 2, 0, 0, 0, 0));
    ulna_buffer *views[] = {
        new_view(whole, SHAPE(0), SHAPE(2)), new_view(whole, SHAPE(2), SHAPE(2)),
        new_view(whole, SHAPE(1), SHAPE(2)), new_view(whole, SHAPE(4), SHAPE(2))};
    bind_input(run, 0, views[0], 0);
    for (size_t i = 0; i < 3; i++)
        bind_output(run, i, views[i + 1], 0);
    run_once(run);

    assert_floats(whole, REALS(1, 21, 22, 12, 31, 32));
    assert_non_null(ulna_session_why_output_copied(run.session, 0));
    assert_non_null(ulna_session_why_output_copied(run.session, 1));
    assert_null(ulna_session_why_output_copied(run.session, 2));
    for (size_t i = 0; i < 4; i++)
        ulna_buffer_release(views[i]);
    ulna_buffer_release(whole);
    close_runner(run);
}

TEST(two_imports_of_one_file_overlap_where_their_offsets_do) {
    int file = memfd_create("frames", 0);
    assert_int_equal(ftruncate(file, 64), 0);
    runner run = open_line();
    for (uint64_t offset = 8; offset <= 16; offset += 8) {
        ulna_buffer_desc desc = {sizeof desc, ULNA_FLOAT32, SHAPE(2, 2)};
        ulna_external memory = {sizeof memory, ULNA_EXTERNAL_FD, file, .offset = 0};
        ulna_buffer *input = NULL, *output = NULL;
        assert_ok(ulna_buffer_import(&desc, &memory, &input, &error), &error);
        memory.offset = offset;
        assert_ok(ulna_buffer_import(&desc, &memory, &output, &error), &error);
        write_floats(input, REALS(0, 1, 2, 3));
        bind_input(run, 0, input, 0);
        bind_output(run, 0, output, 0);
        run_once(run);
        assert_floats(output, REALS(1, 3, 5, 7));
        assert_int_equal(ulna_session_why_output_copied(run.session, 0) != NULL, offset < 16);
        ulna_buffer_release(input);
        ulna_buffer_release(output);
    }
    close_runner(run);
    close(file);
}

TEST(a_buffer_must_fit_and_can_be_taken_off) {
    runner run = open_line();
    ulna_buffer *other = new_buffer(FLOATS_OF(4)), *small = new_buffer(RAW_BYTES(15));
    assert_fails(ulna_session_bind_input(run.session, 0, other, 0, &error), &error,
                 "is float32[2,2], but the buffer is float32[4]");
    assert_fails(ulna_session_bind_output(run.session, 1, other, 0, &error), &error, "no output 1");
    assert_fails(ulna_session_bind_input(run.session, 0, small, 2, &error), &error, "unknown flag");
    bind_input(run, 0, small, 0);
    assert_fails(ulna_session_run(run.session, &error), &error, "takes 16 bytes");
    assert_fails(ulna_session_set_input(run.session, 0, &error, 16, &error), &error, "is bound");
    bind_input(run, 0, NULL, 0);
    bind_output(run, 0, small, 0);
    assert_fails(ulna_session_run(run.session, &error), &error, "takes 16 bytes");
    bind_output(run, 0, NULL, 0);
    ulna_buffer_release(other);
    ulna_buffer_release(small);
    assert_value(run_once(run), SHAPE(2, 2), REALS(1, 1, 1, 1));
    close_runner(run);
}

static ulna_status count_plans(void *user, ulna_plan_block *blocks, size_t count, size_t alignment,
                               ulna_error *failure) {
    ++*(int *)user;
    return ulna_planner_compact()->plan(NULL, blocks, count, alignment, failure);
}

TEST(swapping_buffers_plans_nothing) {
    runner run = open_line();
    int plans = 0;
    ulna_planner planner = {sizeof planner, count_plans, .user = &plans};
    assert_ok(ulna_session_set_planner(run.session, &planner, &error), &error);
    ulna_buffer *pair[] = {new_buffer(FLOATS_OF(2, 2)), new_buffer(FLOATS_OF(2, 2))};
    write_floats(pair[0], REALS(0, 1, 2, 3));
    for (int i = 0; i < 4; i++) {
        bind_input(run, 0, pair[i % 2], ULNA_BIND_ZERO_COPY);
        bind_output(run, 0, pair[1 - i % 2], ULNA_BIND_ZERO_COPY);
        run_once(run);
    }
    assert_floats(pair[0], REALS(15, 31, 47, 63));
    assert_int_equal(plans, 1);
    ulna_buffer_release(pair[0]);
    ulna_buffer_release(pair[1]);
    close_runner(run);
}

TEST(a_cache_grows_from_run_to_run_without_a_copy) {
    ulna_graph *graph = new_graph();
    ulna_tensor *past = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 2));
    ulna_tensor *present = CONCAT(0, past, UNARY(NEG, add_input(graph, F32, SHAPE(1, 2))));
    add_output(present);
    add_output(REDUCE(SUM, present, 0));
    runner run = finish_graph(graph, (run_setup){0});
    ulna_buffer *pair[] = {new_buffer(RAW_BYTES(24)), new_buffer(RAW_BYTES(24))};
    for (int length = 0; length < 3; length++) {
        bind_input(run, 0, pair[length % 2], ULNA_BIND_ZERO_COPY);
        bind_output(run, 0, pair[1 - length % 2], ULNA_BIND_ZERO_COPY);
        resize_input(run, 0, SHAPE(length, 2));
        feed_input(run, 1, SHAPE(1, 2), REALS(length, 10));
        run_once(run);
    }
    assert_floats(pair[1], REALS(0, -10, -1, -10, -2, -10));
    assert_value(ulna_session_output(run.session, 1), SHAPE(1, 2), REALS(-3, -30));
    ulna_buffer_release(pair[0]);
    ulna_buffer_release(pair[1]);
    close_runner(run);
}

TEST(outputs_that_no_kernel_makes_reach_their_buffers_too) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(2));
    ulna_tensor *doubled = add_doubling_loop(x, NUMBER(graph, I32, 3));
    ulna_tensor *outputs[] = {x, VECTOR(graph, F32, 5, 6), doubled, doubled, RESHAPE(x, 2, 1)};
    ulna_buffer *buffers[5];
    for (size_t i = 0; i < 5; i++)
        add_output(outputs[i]);
    runner run = finish_graph(graph, (run_setup){0});
    for (size_t i = 0; i < 5; i++)
        bind_output(run, i, buffers[i] = new_buffer(RAW_BYTES(8)), 0);
    feed_input(run, 0, SHAPE(2), REALS(1, 2));
    run_once(run);
    real_list expected[] = {REALS(1, 2), REALS(5, 6), REALS(8, 16), REALS(8, 16), REALS(1, 2)};
    for (size_t i = 0; i < 5; i++) {
        assert_floats(buffers[i], expected[i]);
        ulna_buffer_release(buffers[i]);
    }
    close_runner(run);
}

enum {
    MOST_FENCES = 32,
    FENCED_BYTES = 4 << 20
};

/* Each of `fences` has FENCED_BYTES between two pages that fault. */
static ulna_buffer *fenced_like(const ulna_value *value, uint8_t *fence, bool guards_start) {
    assert_true(value->size <= FENCED_BYTES);
    return import_pointer((ulna_buffer_desc){.type = value->type, .shape = value->shape},
                          guards_start ? fence : fence + FENCED_BYTES - value->size);
}

static void assert_same_in_fences(runner plain, runner bound, uint8_t *const *fences,
                                  bool guards_start) {
    const ulna_value *input = ulna_session_input(plain.session, 0);
    fill_random(input);
    run_once(plain);
    ulna_buffer *buffer = fenced_like(input, fences[0], guards_start);
    assert_ok(ulna_buffer_write(buffer, input->data, input->size, &error), &error);
    bind_input(bound, 0, buffer, 0);
    ulna_buffer_release(buffer);
    size_t count = ulna_session_output_count(plain.session);
    assert_true(count < MOST_FENCES);
    for (size_t i = 0; i < count; i++) {
        buffer = fenced_like(ulna_session_output(plain.session, i), fences[1 + i], guards_start);
        bind_output(bound, i, buffer, 0);
        ulna_buffer_release(buffer);
    }
    assert_int_equal(mprotect(fences[0], FENCED_BYTES, PROT_READ), 0);
    run_once(bound);
    assert_int_equal(mprotect(fences[0], FENCED_BYTES, PROT_READ | PROT_WRITE), 0);
    for (size_t i = 0; i < count; i++) {
        ulna_value result = *ulna_session_output(plain.session, i);
        result.data = fences[1 + i] + (guards_start ? 0 : FENCED_BYTES - result.size);
        assert_values_agree(&result, ulna_session_output(plain.session, i), 0);
    }
}

TEST(kernels_stay_between_guard_pages) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = MOST_FENCES * (FENCED_BYTES + page) + page;
    uint8_t *mapping = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint8_t *fences[MOST_FENCES];
    for (size_t i = 0; i < MOST_FENCES; i++) {
        fences[i] = mapping + page + i * (FENCED_BYTES + page);
        assert_int_equal(mprotect(fences[i], FENCED_BYTES, PROT_READ | PROT_WRITE), 0);
    }
    for (uint64_t seed = 1; seed <= 300; seed++) {
        random_graph made = make_random_graph(seed);
        offer_backend(made.graph, toy_backend());
        run_setup setup = seed % 2 ? (run_setup){.threads = 2} : on_toy(seed % TOY_MEMORY_COUNT);
        runner plain = open_runner(made.graph, setup), bound = finish_graph(made.graph, setup);
        resize_input(plain, 0, made.shapes[0]);
        assert_same_in_fences(plain, bound, fences, false);
        assert_same_in_fences(plain, bound, fences, true);
        close_runner(plain);
        close_runner(bound);
    }
    munmap(mapping, size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_works_at_the_users_addresses_even_behind_reshapes),
        cmocka_unit_test(misaligned_buffers_are_copied_or_refused),
        cmocka_unit_test(views_with_gaps_and_overlapping_buffers_are_copied),
        cmocka_unit_test(an_output_that_overlaps_an_input_by_way_of_another_is_copied),
        cmocka_unit_test(two_imports_of_one_file_overlap_where_their_offsets_do),
        cmocka_unit_test(a_buffer_must_fit_and_can_be_taken_off),
        cmocka_unit_test(swapping_buffers_plans_nothing),
        cmocka_unit_test(a_cache_grows_from_run_to_run_without_a_copy),
        cmocka_unit_test(outputs_that_no_kernel_makes_reach_their_buffers_too),
        cmocka_unit_test(kernels_stay_between_guard_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
