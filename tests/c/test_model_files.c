/* A loaded model does not depend on its file, and a damaged or changing file is refused. */
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/crc32.h"
#include "base/os/new_file.h"
#include "graph/graph.h"
#include "support/files.h"
#include "support/programs.h"
#include "support/random_graph.h"
#include "support/toy.h"

static char folder[] = "/tmp/ulna-files-XXXXXX";
static char path[64], other_path[64];
static ulna_error error;

static int make_folder(void **state) {
    (void)state;
    if (!mkdtemp(folder))
        return -1;
    snprintf(path, sizeof path, "%s/model.ulna", folder);
    snprintf(other_path, sizeof other_path, "%s/other.ulna", folder);
    return 0;
}

static int remove_folder(void **state) {
    (void)state;
    unlink(path);
    unlink(other_path);
    return rmdir(folder);
}

static void save_and_release(ulna_graph *graph) {
    assert_ok(ulna_graph_save(graph, path, NULL, &error), &error);
    ulna_graph_release(graph);
}

static ulna_graph *load(ulna_load_options options) {
    options.size = sizeof options;
    ulna_graph *graph;
    assert_ok(ulna_graph_load(path, &options, &graph, &error), &error);
    return graph;
}

static ulna_status open_model(ulna_model_options options, ulna_model **model) {
    options.size = sizeof options;
    return ulna_model_open(path, &options, model, &error);
}

static runner run_file(ulna_model_options options) {
    runner run;
    assert_ok(open_model(options, &run.model), &error);
    run.session = new_session(run.model, (ulna_session_options){.threads = 1});
    return run;
}

static bool is_file_mapped(void) {
    char line[512];
    bool is_listed = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        is_listed |= strstr(line, path) != NULL;
    fclose(maps);
    return is_listed;
}

static void copy_to_path(const char *source) {
    ulna_mapping *file;
    assert_ok(ulna_mapping_open(source, &file, &error), &error);
    FILE *copy = fopen(path, "wb");
    write_to_stream(copy, file->bytes, file->size, &error);
    fclose(copy);
    ulna_mapping_close(file);
}

/* Compares a graph with what the file gives by each way of loading it, once the file is gone. */
static void assert_outlives_its_file(const ulna_graph *graph, const ulna_shape *shape) {
    runner expected = open_runner(graph, (run_setup){0});
    runner opened = run_file((ulna_model_options){.threads = 1});
    ulna_graph *loaded = load((ulna_load_options){0});
    assert_false(is_file_mapped());
    assert_int_equal(truncate(path, 0), 0);
    const runner runs[] = {opened, finish_graph(loaded, (run_setup){0})};
    for (size_t i = 0; i < ULNA_COUNT_OF(runs); i++) {
        if (shape)
            resize_input(runs[i], 0, *shape);
        ulna_session_reset(expected.session);
        assert_runners_agree(runs[i], expected, 0);
        close_runner(runs[i]);
    }
    close_runner(expected);
}

TEST(random_graphs_outlive_their_files) {
    for (uint64_t seed = 1; seed <= 100; seed++) {
        random_graph made = make_random_graph(seed);
        assert_ok(ulna_graph_save(made.graph, path, NULL, &error), &error);
        assert_outlives_its_file(made.graph, made.shapes);
        ulna_graph_release(made.graph);
    }
}

TEST(models_of_every_format_outlive_their_files) {
    glob_t found;
    assert_int_equal(glob(SMALL_MODELS, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        ulna_graph *graph;
        assert_ok(ulna_graph_load(found.gl_pathv[i], NULL, &graph, &error), &error);
        copy_to_path(found.gl_pathv[i]);
        assert_outlives_its_file(graph, NULL);
        ulna_graph_release(graph);
    }
    globfree(&found);
}

enum {
    SIDE = 160, /* of a matrix that is large enough to be checked as it is read */
};

/* Has weights that are packed, weights that a pass folds away, and weights that are read as they
 * are, which lie in the file in this order. */
static ulna_graph *three_kinds_of_weights(void) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(SIDE, SIDE));
    ulna_tensor *packed = add_random(graph, F32, SHAPE(SIDE, SIDE));
    ulna_tensor *folded = add_random(graph, F32, SHAPE(SIDE, SIDE));
    ulna_tensor *kept = add_random(graph, F32, SHAPE(SIDE, SIDE));
    add_output(NODE(graph, ULNA_OP_MATMUL, INPUTS(x, packed)));
    add_output(binary(ULNA_BINARY_MUL, x, unary(ULNA_UNARY_ABS, folded)));
    add_output(binary(ULNA_BINARY_ADD, x, kept));
    return graph;
}

TEST(weights_stay_mapped_on_request) {
    save_and_release(three_kinds_of_weights());
    runner mapped = run_file((ulna_model_options){.keep_mapped = true});
    assert_true(is_file_mapped());
    runner copied = run_file((ulna_model_options){0});
    assert_runners_agree(mapped, copied, 0);
    close_runner(mapped);
    assert_false(is_file_mapped());
    close_runner(copied);
}

static const void *address_at_compile_time;

static ulna_status note_address(void *instance, ulna_compiler *compiler,
                                const ulna_node *const *nodes, size_t count, ulna_error *failure) {
    address_at_compile_time = nodes[count - 1]->inputs[1]->data;
    return toy_backend().compile(instance, compiler, nodes, count, failure);
}

TEST(a_plug_in_may_keep_a_constants_address) {
    ulna_graph *graph = new_graph();
    add_output(binary(ULNA_BINARY_ADD, add_input(graph, F32, SHAPE(64)),
                      add_random(graph, F32, SHAPE(64))));
    save_and_release(graph);
    graph = load((ulna_load_options){.keep_mapped = true});
    ulna_backend toy = toy_backend();
    toy.compile = note_address;
    offer_backend(graph, toy);
    runner run = finish_graph(graph, on_toy(IN_HOST_MEMORY));
    assert_false(is_file_mapped());
    assert_ptr_equal(ulna_graph_first_node(ulna_model_graph(run.model))->inputs[1]->data,
                     address_at_compile_time);
    close_runner(run);
}

static off_t size_of_file(void) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts.st_size;
}

TEST(damage_is_found_however_the_weights_are_used) {
    const char *const damaged = "fail their checksum";
    for (size_t from_end = 0; from_end < 3; from_end++) {
        save_and_release(three_kinds_of_weights());
        flip_byte(path, size_of_file() - 5 - (off_t)(from_end * SIDE * SIDE * sizeof(float)));
        const ulna_model_options ways[] = {
            {0}, {.keep_mapped = true}, {.backends = "reference"}, {.cache_path = other_path}};
        ulna_model *model;
        for (size_t i = 0; i < ULNA_COUNT_OF(ways); i++)
            assert_fails(open_model(ways[i], &model), &error, damaged);
        assert_int_not_equal(access(other_path, F_OK), 0);

        ulna_graph *graph;
        assert_fails(ulna_graph_load(path, NULL, &graph, &error), &error, damaged);
        ulna_load_options at_once = {sizeof at_once, .check_weights = true, .keep_mapped = true};
        assert_fails(ulna_graph_load(path, &at_once, &graph, &error), &error, damaged);
        graph = load((ulna_load_options){.keep_mapped = true});
        assert_fails(ulna_graph_save(graph, other_path, NULL, &error), &error, damaged);
        ulna_graph_release(graph);
    }
}

TEST(the_checksum_is_zlibs_on_every_path) {
    assert_int_equal(ulna_crc32(0, "123456789", 9), 0xcbf43926);
    uint8_t bytes[1500];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)random_between(0, 255);
    uint32_t bytewise = 0;
    for (size_t size = 1; size < sizeof bytes; size++) {
        bytewise = ulna_crc32(bytewise, bytes + size, 1);
        assert_int_equal(ulna_crc32(0, bytes + 1, size), bytewise);
        assert_int_equal(ulna_crc32_portable(0, bytes + 1, size), bytewise);
        size_t head = size / 3;
        assert_int_equal(ulna_crc32(ulna_crc32(0, bytes + 1, head), bytes + 1 + head, size - head),
                         bytewise);
    }
}

/* Writes to the file when it has been asked often enough, and never cancels. */
static bool write_meanwhile(void *countdown) {
    if (--*(int *)countdown == 0)
        assert_int_equal(truncate(path, size_of_file() + 1), 0);
    return false;
}

TEST(a_file_that_changes_while_it_is_read_is_refused) {
    save_and_release(three_kinds_of_weights());
    int countdown = 0;
    ulna_model_options options = {
        .threads = 1, .is_cancelled = write_meanwhile, .cancel_user = &countdown};
    close_runner(run_file(options));
    /* The last question comes after the last read. */
    for (int when = 1, count = -countdown; when < count; when++) {
        countdown = when;
        ulna_model *model;
        assert_fails(open_model(options, &model), &error, "changed while it was read");
    }
}

TEST(a_file_that_is_replaced_by_another_has_not_changed) {
    save_and_release(three_kinds_of_weights());
    ulna_graph *graph = load((ulna_load_options){.keep_mapped = true});
    save_and_release(three_kinds_of_weights());
    assert_matches_reference(graph, (run_setup){0});
    ulna_graph_release(graph);
}

static ulna_status write_and_be_stopped(void *signal_number, ulna_sink_fn *write, void *file,
                                        ulna_error *failure) {
    ULNA_TRY(write(file, "half", 4, failure));
    raise(*(int *)signal_number);
    return ULNA_OK;
}

TEST(a_process_that_is_stopped_leaves_no_draft) {
    int stops[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < ULNA_COUNT_OF(stops); i++) {
        pid_t child = fork();
        if (child == 0) {
            signal(stops[i], SIG_DFL);
            _exit(ulna_write_new_file(path, write_and_be_stopped, &stops[i], NULL));
        }
        int outcome;
        assert_int_equal(waitpid(child, &outcome, 0), child);
        assert_true(WIFSIGNALED(outcome));
        char pattern[64];
        snprintf(pattern, sizeof pattern, "%s/*.part", folder);
        assert_int_equal(glob(pattern, 0, NULL, &(glob_t){0}), GLOB_NOMATCH);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_outlive_their_files),
        cmocka_unit_test(models_of_every_format_outlive_their_files),
        cmocka_unit_test(weights_stay_mapped_on_request),
        cmocka_unit_test(a_plug_in_may_keep_a_constants_address),
        cmocka_unit_test(damage_is_found_however_the_weights_are_used),
        cmocka_unit_test(the_checksum_is_zlibs_on_every_path),
        cmocka_unit_test(a_file_that_changes_while_it_is_read_is_refused),
        cmocka_unit_test(a_file_that_is_replaced_by_another_has_not_changed),
        cmocka_unit_test(a_process_that_is_stopped_leaves_no_draft),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
