/* Splitting a graph over back ends, and working in their memory. */
#include <stdio.h>
#include <string.h>

#include "support/buffers.h"
#include "support/expressions.h"
#include "support/programs.h"
#include "support/toy.h"

static ulna_error error;

/* y = clamp(|x * [1, 2, 3, 4]| + 1, 0, 6). The toy takes all but the absolute value. */
static ulna_graph *new_sandwich(ulna_backend backend) {
    ulna_graph *graph = new_graph();
    offer_backend(graph, backend);
    ulna_tensor *x = add_input(graph, F32, SHAPE(4));
    x = NODE(graph, ULNA_OP_BINARY, INPUTS(x, VECTOR(graph, F32, 1, 2, 3, 4)),
             ATTRS(binary, ULNA_BINARY_MUL), .name = "scale");
    add_output(clamp_of(plus(UNARY(ABS, x), 1), 0, 6));
    return graph;
}

static runner open_sandwich(ulna_backend backend, toy_memory memory) {
    run_setup setup = on_toy(memory);
    setup.skip_passes = true;
    return finish_graph(new_sandwich(backend), setup);
}

static void assert_sandwich_works(runner run) {
    feed_input(run, 0, SHAPE(4), REALS(1, -1, 1, -2));
    assert_value(run_once(run), SHAPE(4), REALS(2, 3, 4, 6));
}

TEST(each_edge_is_as_cheap_as_the_memory_allows) {
    static const char *const kernels[] = {
        [IN_HOST_MEMORY] = "toy_multiply * toy_add",
        [IN_SHARED_MEMORY] = "import:to_domain toy_multiply import:to_host * import:to_domain "
                             "toy_add import:to_host",
        [IN_PRIVATE_MEMORY] =
            "copy:to_domain toy_multiply copy:to_host * copy:to_domain toy_add copy:to_host",
    };
    for (toy_memory memory = 0; memory < TOY_MEMORY_COUNT; memory++) {
        runner run = open_sandwich(toy_backend(), memory);
        assert_kernels(run.model, kernels[memory]);
        assert_int_equal(ulna_model_edge_count(run.model), memory == IN_HOST_MEMORY ? 2 : 4);
        for (size_t i = 0; i < ulna_model_edge_count(run.model); i++)
            assert_int_equal(ulna_model_edge(run.model, i)->strategy, memory);
        assert_sandwich_works(run);
        assert_int_equal(strstr(run_profiled(run.session).text, "copy") != NULL,
                         memory == IN_PRIVATE_MEMORY);
        ulna_session_trim(run.session);
        assert_sandwich_works(run);
        close_runner(run);
    }
}

TEST(memory_that_a_domain_refuses_to_import_is_copied) {
    runner run = open_sandwich(toy_backend(), IN_SHARED_MEMORY);
    _Alignas(16) float numbers[5] = {1, 1, 1, 1, 1};
    for (int start = 0; start < 2; start++) {
        ulna_buffer *input = import_pointer(FLOATS_OF(4), numbers + start);
        bind_input(run, 0, input, 0);
        assert_value(run_once(run), SHAPE(4), REALS(2, 3, 4, 5));
        assert_int_equal(ulna_session_why_input_copied(run.session, 0) != NULL, start);
        bind_input(run, 0, input, ULNA_BIND_ZERO_COPY);
        assert_int_equal(ulna_session_run(run.session, NULL) != ULNA_OK, start);
        ulna_buffer_release(input);
    }
    close_runner(run);
}

TEST(tensors_stay_in_a_domains_buffers_from_run_to_run) {
    runner run = open_sandwich(toy_backend(), IN_PRIVATE_MEMORY);
    ulna_buffer_desc desc = FLOATS_OF(4);
    desc.model = run.model;
    desc.backend = "toy";
    ulna_buffer *pair[] = {new_buffer(desc), new_buffer(desc)};
    assert_non_null(ulna_buffer_describe(pair[0])->handle);
    write_floats(pair[0], REALS(0, 0.5, -0.1, 0));
    for (int i = 0; i < 2; i++) {
        bind_input(run, 0, pair[i], ULNA_BIND_ZERO_COPY);
        bind_output(run, 0, pair[1 - i], ULNA_BIND_ZERO_COPY);
        kernel_log log = run_profiled(run.session);
        assert_ptr_equal(strstr(log.text, "direct:from_buffer toy_multiply"), log.text);
        assert_non_null(strstr(log.text, "toy_add direct:to_buffer"));
    }
    close_runner(run);

    ulna_buffer *middle = new_view(pair[0], SHAPE(1), SHAPE(2));
    void *data = NULL;
    assert_ok(ulna_buffer_map(middle, ULNA_WRITE, &data, &error), &error);
    *(float *)data *= -1;
    assert_ok(ulna_buffer_unmap(middle, &error), &error);
    assert_floats(pair[0], REALS(2, -5, 4.9, 5));

    run = open_sandwich(toy_backend(), IN_PRIVATE_MEMORY);
    assert_fails(ulna_session_bind_input(run.session, 0, pair[0], 0, &error), &error,
                 "another model");
    close_runner(run);
    ulna_buffer_release(middle);
    ulna_buffer_release(pair[0]);
    ulna_buffer_release(pair[1]);
}

TEST(the_user_can_supply_a_domains_arena) {
    runner run = open_sandwich(toy_backend(), IN_PRIVATE_MEMORY);
    assert_sandwich_works(run);
    size_t size = ulna_session_arena_size(run.session, "toy");
    for (size_t lack = 0; lack < 2; lack++) {
        ulna_buffer *arena = new_buffer(
            (ulna_buffer_desc){.bytes = size - lack, .model = run.model, .backend = "toy"});
        assert_ok(ulna_session_set_arena(run.session, arena, &error), &error);
        ulna_buffer_release(arena);
        if (lack)
            assert_fails(ulna_session_run(run.session, &error), &error, "are needed");
        else
            assert_sandwich_works(run);
    }
    close_runner(run);
}

TEST(loops_changing_shapes_and_two_domains_work_together) {
    for (int memory = 0; memory < TOY_MEMORY_COUNT * TOY_MEMORY_COUNT; memory++) {
        ulna_graph *graph = new_graph();
        ulna_backend second = toy_backend();
        second.name = "second";
        offer_backend(graph, toy_backend());
        offer_backend(graph, second);
        ulna_tensor *x = plus(add_input(graph, F32, SHAPE(ULNA_UNKNOWN)), 1);
        ulna_tensor *square = NODE(graph, ULNA_OP_BINARY, INPUTS(x, x),
                                   ATTRS(binary, ULNA_BINARY_MUL), .name = "square");
        ulna_tensor *sum = BINARY(ADD, square, x);
        add_output(BINARY(ADD, add_doubling_loop(sum, NUMBER(graph, I32, 2)), square));

        run_setup setup = on_toy(memory % TOY_MEMORY_COUNT);
        setup.options[1] =
            (ulna_option){"second.memory", on_toy(memory / TOY_MEMORY_COUNT).options[0].value};
        setup.pin = (ulna_pin){"square", "second"};
        setup.skip_passes = true;
        runner run = finish_graph(graph, setup);
        feed_input(run, 0, SHAPE(1), REALS(1));
        assert_value(run_once(run), SHAPE(1), REALS(28));
        feed_input(run, 0, SHAPE(0), NO_REALS);
        assert_value(run_once(run), SHAPE(0), NO_REALS);
        feed_input(run, 0, SHAPE(20), REALS(0, 1, 2, [19] = 0));
        assert_true(ulna_value_get(run_once(run), 2) == 57);
        close_runner(run);
    }
}

static ulna_status fail_with(ulna_error *failure, const char *message) {
    snprintf(failure->message, sizeof failure->message, "%s", message);
    return ULNA_ERROR_BACKEND;
}

/* It fails only after it has added its steps. */
static ulna_status compile_only_pairs(void *instance, ulna_compiler *compiler,
                                      const ulna_node *const *nodes, size_t count,
                                      ulna_error *failure) {
    assert_ok(toy_backend().compile(instance, compiler, nodes, count, failure), failure);
    return count == 2 ? ULNA_OK : fail_with(failure, "too few nodes");
}

TEST(the_nodes_of_a_failed_compile_go_to_the_next_back_end) {
    ulna_backend picky = toy_backend();
    picky.compile = compile_only_pairs;
    runner run = open_sandwich(picky, IN_PRIVATE_MEMORY);
    assert_string_equal(ulna_model_step(run.model, 0)->backend, "cpu");
    assert_string_equal(ulna_model_step(run.model, 0)->declined,
                        "toy: compiling failed: too few nodes");
    assert_kernels(run.model, "* copy:to_domain toy_add copy:to_host");
    assert_sandwich_works(run);
    close_runner(run);
}

static ulna_status find_no_hardware(const ulna_backend_config *config, void **instance,
                                    ulna_error *failure) {
    (void)config, (void)instance;
    return fail_with(failure, "no device");
}

static void assert_compile_fails(ulna_backend backend, ulna_model_options options,
                                 const char *words) {
    ulna_graph *graph = new_sandwich(backend);
    ulna_model *model = NULL;
    options.size = sizeof options;
    options.skip_passes = true;
    assert_fails(ulna_graph_compile(graph, &options, &model, &error), &error, words);
    ulna_graph_release(graph);
}

static ulna_status refuse_by_name(void *instance, const ulna_node *node, ulna_error *reason) {
    (void)instance, (void)node;
    return fail_with(reason, "it was asked");
}

TEST(masked_attention_is_offered_only_to_those_that_know_masks) {
    for (int i = 0; i < 4; i++) {
        const bool is_causal = i & 1, knows_masks = i & 2;
        ulna_backend toy = toy_backend();
        toy.supports = refuse_by_name;
        toy.flags |= knows_masks ? ULNA_BACKEND_KNOWS_ATTENTION_MASKS : 0;
        ulna_graph *graph = new_graph();
        offer_backend(graph, toy);
        ulna_tensor *x = add_input(graph, F32, SHAPE(1, 1, 2, 2));
        add_output(
            NODE(graph, ULNA_OP_ATTENTION, INPUTS(x, x, x), ATTRS(attention, .causal = is_causal)));
        runner run = finish_graph(graph, on_toy(IN_HOST_MEMORY));
        assert_string_equal(ulna_model_step(run.model, 0)->declined,
                            is_causal && !knows_masks ? "toy: it does not know attention's masks"
                                                      : "toy: it was asked");
        close_runner(run);
    }
}

TEST(a_back_end_that_cannot_start_declines_everything) {
    ulna_backend absent = toy_backend();
    absent.create = find_no_hardware;
    runner run = open_sandwich(absent, IN_PRIVATE_MEMORY);
    assert_string_equal(ulna_model_step(run.model, 0)->declined, "toy: cannot start: no device");
    assert_sandwich_works(run);
    close_runner(run);
    assert_compile_fails(absent, (ulna_model_options){.backends = "toy"}, "no device");
}

TEST(bad_lists_options_handles_and_pins_are_refused) {
    const ulna_pin twice[] = {{"scale", "toy"}, {"scale", "cpu"}};
    const struct {
        ulna_model_options options;
        const char *words;
    } cases[] = {
        {{.backends = "toy"}, "only adds"},
        {{.backends = "cpu,npu"}, "no back end named 'npu'"},
        {{.options = &(ulna_option){"toy.memory", "flash"}, .option_count = 1}, "not 'flash'"},
        {{.options = &(ulna_option){"toy.fast_math", "yes"}, .option_count = 1}, "0 or 1"},
        {{.options = &(ulna_option){"toy.memory", NULL}, .option_count = 1}, "lacks"},
        {{.handles = &(ulna_handle){"toy.context", NULL}, .handle_count = 1}, "unknown handle"},
        {{.handles = &(ulna_handle){"cpu.context", NULL}, .handle_count = 1}, "unknown handle"},
        {{.pins = twice, .pin_count = 2}, "pinned twice"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_compile_fails(toy_backend(), cases[i].options, cases[i].words);
}

static struct {
    ulna_memory_domain sound;
    int calls_left; /* before one fails */
} faults;

static ulna_status allocate_until_fault(void *instance, size_t size, void **memory,
                                        ulna_error *failure) {
    return faults.calls_left-- ? faults.sound.allocate(instance, size, memory, failure)
                               : fail_with(failure, "a fault");
}

static ulna_status transfer_until_fault(void *stream, const ulna_transfer *transfer,
                                        ulna_error *failure) {
    return faults.calls_left-- ? faults.sound.transfer(stream, transfer, failure)
                               : fail_with(failure, "a fault");
}

static ulna_status wait_until_fault(void *stream, ulna_error *failure) {
    faults.sound.wait(stream, failure);
    return faults.calls_left-- ? ULNA_OK : fail_with(failure, "a fault");
}

static const ulna_memory_domain *faulty_domain(void *instance) {
    static ulna_memory_domain domain;
    domain = faults.sound = *toy_backend().domain(instance);
    domain.allocate = allocate_until_fault;
    domain.transfer = transfer_until_fault;
    domain.wait = wait_until_fault;
    return &domain;
}

TEST(a_session_survives_a_fault_in_any_call_to_a_domain) {
    ulna_backend faulty = toy_backend();
    faulty.domain = faulty_domain;
    int calls = 0;
    for (bool has_failed = true; has_failed; calls++) {
        faults.calls_left = -1;
        runner run = open_sandwich(faulty, IN_PRIVATE_MEMORY);
        faults.calls_left = calls;
        ulna_status status = ulna_session_run(run.session, &error);
        has_failed = faults.calls_left < 0;
        if (has_failed)
            assert_fails(status, &error, "back end 'toy': a fault");
        faults.calls_left = -1;
        assert_sandwich_works(run);
        close_runner(run);
    }
    assert_true(calls > 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_edge_is_as_cheap_as_the_memory_allows),
        cmocka_unit_test(memory_that_a_domain_refuses_to_import_is_copied),
        cmocka_unit_test(tensors_stay_in_a_domains_buffers_from_run_to_run),
        cmocka_unit_test(the_user_can_supply_a_domains_arena),
        cmocka_unit_test(loops_changing_shapes_and_two_domains_work_together),
        cmocka_unit_test(the_nodes_of_a_failed_compile_go_to_the_next_back_end),
        cmocka_unit_test(masked_attention_is_offered_only_to_those_that_know_masks),
        cmocka_unit_test(a_back_end_that_cannot_start_declines_everything),
        cmocka_unit_test(bad_lists_options_handles_and_pins_are_refused),
        cmocka_unit_test(a_session_survives_a_fault_in_any_call_to_a_domain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
