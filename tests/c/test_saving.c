/* The .ulna format, on graphs from the builder. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph/graph.h"
#include "support/files.h"
#include "support/programs.h"
#include "support/random_graph.h"

#define GOLDEN_FILE ULNA_TEST_CASES "/version_1.ulna"

static ulna_error error;

typedef struct memory_file {
    char *bytes;
    size_t size;
} memory_file;

static memory_file save(const ulna_graph *graph) {
    memory_file file;
    FILE *stream = open_memstream(&file.bytes, &file.size);
    assert_ok(ulna_graph_write(graph, NULL, write_to_stream, stream, &error), &error);
    fclose(stream);
    return file;
}

static ulna_graph *load(memory_file file) {
    ulna_graph *graph;
    ulna_load_options options = {.size = sizeof options, .check_weights = true};
    assert_ok(ulna_graph_load_memory(file.bytes, file.size, &options, &graph, &error), &error);
    return graph;
}

static void assert_saves_as(const ulna_graph *graph, const void *bytes, size_t size) {
    memory_file file = save(graph);
    assert_int_equal(file.size, size);
    assert_memory_equal(file.bytes, bytes, size);
    free(file.bytes);
}

TEST(descriptors_list_every_word_of_their_attributes) {
    ulna_op op;
    for (size_t i = 0; (op = ulna_op_at(i)); i++) {
        size_t covered = 0;
        const ulna_attr_info *attr;
        for (size_t j = 0; (attr = ulna_op_attr(op, j)) && attr->offset == covered; j++)
            covered += attr->count * sizeof(int32_t);
        if (attr || covered != ulna_op_lookup(op)->attrs_size)
            fail_test("%s would lose its attribute at byte %zu", ulna_op_name(op), covered);
    }
}

static runner run_with_seed(const ulna_graph *graph, ulna_shape shape, uint64_t seed) {
    runner run = open_runner(graph, (run_setup){0});
    resize_input(run, 0, shape);
    seed_random(seed);
    fill_random(ulna_session_input(run.session, 0));
    run_once(run);
    return run;
}

TEST(random_graphs_give_the_same_bits) {
    for (uint64_t seed = 1; seed <= 100; seed++) {
        random_graph made = make_random_graph(seed);
        memory_file file = save(made.graph);
        ulna_graph *loaded = load(file);
        assert_saves_as(loaded, file.bytes, file.size);
        runner before = run_with_seed(made.graph, made.shapes[0], seed);
        runner after = run_with_seed(loaded, made.shapes[0], seed);
        for (size_t i = 0; i < ulna_session_output_count(before.session); i++) {
            const ulna_value *expected = ulna_session_output(before.session, i);
            const ulna_value *actual = ulna_session_output(after.session, i);
            assert_shape(&actual->shape, expected->shape);
            assert_memory_equal(actual->data, expected->data, expected->size);
        }
        close_runner(before);
        close_runner(after);
        ulna_graph_release(loaded);
        ulna_graph_release(made.graph);
        free(file.bytes);
    }
}

/* The golden file */

/* Each element stores its row's number, and each half of a row has its own quantization. */
static ulna_tensor *add_weights(ulna_graph *graph) {
    uint8_t pairs[64];
    for (size_t i = 0; i < sizeof pairs; i++)
        pairs[i] = (uint8_t)(i / 16 * 0x11);
    ulna_quant quant = {8, 1, 16, (float[]){1, 1, 0.5F, 0.25F, 1, 2, -1, 3},
                        (int32_t[]){-1, 0, 0, 0, 1, 1, 0, 2}};
    ulna_tensor_desc desc = {sizeof desc, "größe", ULNA_INT4, SHAPE(4, 32), quant, .data = pairs};
    ulna_tensor *weights;
    assert_ok(ulna_graph_add_constant(graph, &desc, &weights, &error), &error);
    return weights;
}

static ulna_tensor *add_matmul(ulna_tensor *x) {
    return NODE(x->graph, ULNA_OP_MATMUL, INPUTS(x, add_weights(x->graph)), .name = "product",
                ATTRS(matmul, .transpose_b = true));
}

/* Has one of each thing that the format stores, but for a custom operator. */
static ulna_graph *build_golden_graph(void) {
    ulna_graph *graph = new_graph();
    int32_t total, index;
    ulna_tensor_desc state = {sizeof state, "total", ULNA_FLOAT32, SHAPE(1), .data = &(float){100}};
    assert_ok(ulna_graph_add_variable(graph, &state, &total, &error), &error);
    add_constant(graph, F32, SHAPE(1), REALS(7)); /* unused */

    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 32));
    ulna_tensor *count = add_input(graph, I32, SCALAR);
    assert_ok(ulna_graph_set_input_hint(graph, 0, &SHAPE(2, 32), &error), &error);
    ulna_tensor *y = add_doubling_loop(add_matmul(x), count);
    ulna_tensor *old = NODE(graph, ULNA_OP_READ_VARIABLE, ATTRS(variable, total));
    y = NODE(graph, ULNA_OP_CONVERT, INPUTS(binary(ULNA_BINARY_ADD, y, old)),
             .result = QUANTIZED(ULNA_INT16, 0.5F, -3));
    assert_ok(ulna_graph_add_output(graph, y, "result", &error), &error);
    ulna_node_desc assign = {sizeof assign, ULNA_OP_ASSIGN_VARIABLE, ATTRS(variable, total),
                             INPUTS(plus(old, 1))};
    assert_ok(ulna_graph_add_node(graph, &assign, &error), &error);

    ulna_graph *second = new_subgraph(graph, &index);
    add_output(add_matmul(add_input(second, F32, SHAPE(1, 32))));
    assert_ok(ulna_graph_add_signature(second, "plain", (const char *[]){"row"}, NULL, &error),
              &error);
    return graph;
}

static ulna_graph *load_golden_file(void) {
    ulna_graph *graph;
    ulna_load_options options = {.size = sizeof options, .keep_mapped = true};
    assert_ok(ulna_graph_load(GOLDEN_FILE, &options, &graph, &error), &error);
    return graph;
}

static void feed_ones(runner run) {
    const ulna_value *input = ulna_session_input(run.session, 0);
    for (int64_t i = 0; i < ulna_shape_count(&input->shape); i++)
        ulna_value_set(input, i, 1);
}

TEST(the_golden_file_runs) {
    runner run = finish_graph(load_golden_file(), (run_setup){0});
    feed_ones(run);
    feed_input(run, 1, SCALAR, REALS(2));
    assert_value(run_once(run), SHAPE(2, 4), REALS(164, 148, 292, 100, 164, 148, 292, 100));
    assert_value(run_once(run), SHAPE(2, 4), REALS(165, 149, 293, 101, 165, 149, 293, 101));
    assert_string_equal(ulna_session_output(run.session, 0)->name, "result");

    size_t index;
    assert_ok(ulna_session_select_signature(run.session, "plain", &error), &error);
    assert_ok(ulna_session_find_input(run.session, "row", &index, &error), &error);
    feed_ones(run);
    assert_value(run_once(run), SHAPE(1, 4), REALS(16, 12, 48, 0));
    close_runner(run);
}

static const ulna_tensor *weights_of(const ulna_graph *graph) {
    return ulna_graph_first_node(graph)->inputs[1];
}

TEST(every_architecture_writes_the_golden_file) {
    ulna_graph *built = build_golden_graph(), *loaded = load_golden_file();
    const ulna_storage *file = weights_of(loaded)->storage;
    assert_saves_as(built, file->bytes, file->size);
    ulna_graph_release(built);
    ulna_graph_release(loaded);
}

TEST(weights_are_mapped_aligned_and_stored_once) {
    ulna_graph *graph = load_golden_file();
    const ulna_tensor *weights = weights_of(graph);
    assert_string_equal(weights->name, "größe");
    assert_true(ulna_storage_is_mapped(weights->storage));
    assert_int_equal((uintptr_t)weights->data % 64, 0);
    const ulna_graph *second = ulna_graph_subgraph(graph, ulna_graph_subgraph_count(graph) - 1);
    assert_ptr_equal(weights_of(second)->data, weights->data);
    ulna_graph_release(graph);
}

/* Failures */

static ulna_status refuse(void *calls, const void *bytes, size_t size, ulna_error *failure) {
    (void)bytes;
    (void)size;
    ++*(int *)calls;
    return ulna_fail(failure, ULNA_ERROR_IO, "no room");
}

TEST(misuse_and_a_failing_sink_get_a_message) {
    ulna_graph *graph = build_golden_graph();
    int calls = 0;
    assert_fails(ulna_graph_write(graph, NULL, refuse, &calls, &error), &error, "no room");
    assert_int_equal(ulna_graph_write(graph, NULL, refuse, &calls, NULL), ULNA_ERROR_IO);
    assert_fails(ulna_graph_write(ulna_graph_subgraph(graph, 1), NULL, refuse, &calls, &error),
                 &error, "not the main one");
    assert_fails(ulna_graph_save(graph, NULL, NULL, &error), &error, "the path is NULL");
    ulna_save_options options = {.size = sizeof options, .format = "onnx"};
    assert_fails(ulna_graph_write(graph, &options, refuse, &calls, &error), &error,
                 "cannot write the format 'onnx'");
    ulna_tensor_drop_data((ulna_tensor *)weights_of(graph)); /* as packing does */
    assert_fails(ulna_graph_write(graph, NULL, refuse, &calls, &error), &error, "packed copy");
    assert_int_equal(calls, 2);
    ulna_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(descriptors_list_every_word_of_their_attributes),
        cmocka_unit_test(random_graphs_give_the_same_bits),
        cmocka_unit_test(the_golden_file_runs),
        cmocka_unit_test(every_architecture_writes_the_golden_file),
        cmocka_unit_test(weights_are_mapped_aligned_and_stored_once),
        cmocka_unit_test(misuse_and_a_failing_sink_get_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
