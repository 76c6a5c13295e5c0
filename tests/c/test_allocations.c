/* A run allocates nothing. The linker sends the library's calls to the __wrap_ functions here. */
#include <stdatomic.h>
#include <sys/types.h>

#include "support/buffers.h"
#include "support/expressions.h"
#include "support/programs.h"
#include "support/random_graph.h"
#include "support/toy.h"

static atomic_size_t allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
#define COUNT_CALLS(type, name, parameters, arguments)                                             \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        allocations++;                                                                             \
        return __real_##name arguments;                                                            \
    }

COUNT_CALLS(void *, malloc, (size_t size), (size))
COUNT_CALLS(void *, calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(void *, realloc, (void *memory, size_t size), (memory, size))
COUNT_CALLS(int, posix_memalign, (void **memory, size_t alignment, size_t size),
            (memory, alignment, size))
COUNT_CALLS(void *, mmap64,
            (void *address, size_t size, int protection, int flags, int file, off_t offset),
            (address, size, protection, flags, file, offset))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static size_t allocations_of_run(runner run) {
    size_t before = allocations;
    run_once(run);
    return allocations - before;
}

TEST(only_the_first_run_allocates) {
    for (uint64_t seed = 1; seed <= 200; seed++) {
        random_graph made = make_random_graph(seed);
        offer_backend(made.graph, toy_backend());
        runner run = finish_graph(made.graph, seed % 4 ? (run_setup){.threads = seed % 4}
                                                       : on_toy(seed % TOY_MEMORY_COUNT));
        resize_input(run, 0, made.shapes[0]);
        assert_true(allocations_of_run(run) > 0);
        fill_random(ulna_session_input(run.session, 0));
        assert_int_equal(allocations_of_run(run), 0);
        close_runner(run);
    }
}

TEST(smaller_shapes_loops_and_swapped_buffers_allocate_nothing) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN, 8));
    x = add_doubling_loop(x, add_input(graph, I32, SCALAR));
    add_output(matmul_of(x, add_random(graph, F32, SHAPE(8, 8))));
    add_output(NODE(graph, ULNA_OP_NONZERO, INPUTS(x)));
    runner run = finish_graph(graph, (run_setup){0});
    ulna_buffer *pair[] = {new_buffer(RAW_BYTES(8 * 32)), new_buffer(RAW_BYTES(8 * 32))};
    for (int rows = 8; rows >= 0; rows--) {
        void *data = NULL;
        assert_int_equal(ulna_buffer_map(pair[rows % 2], ULNA_WRITE, &data, NULL), ULNA_OK);
        fill_random(
            &(ulna_value){.type = ULNA_FLOAT32, .shape = SHAPE(64), .data = data, .size = 256});
        ulna_buffer_unmap(pair[rows % 2], NULL);

        size_t before = allocations;
        bind_input(run, 0, pair[rows % 2], 0);
        bind_output(run, 0, pair[1 - rows % 2], 0);
        resize_input(run, 0, SHAPE(rows, 8));
        feed_input(run, 1, SCALAR, REALS(rows));
        run_once(run);
        assert_int_equal(allocations > before, rows == 8);
    }
    ulna_buffer_release(pair[0]);
    ulna_buffer_release(pair[1]);
    close_runner(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_first_run_allocates),
        cmocka_unit_test(smaller_shapes_loops_and_swapped_buffers_allocate_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
