#include "armnn/execute_network.h"

#include "armnn/flags.h"
#include "files/draft.h"
#include "files/npy.h"
#include "inputs/inputs.h"
#include "inputs/readers.h"
#include "load.h"
#include "reports/profile.h"
#include "support/text.h"
#include "support/timing.h"
#include "support/value.h"

#include <stdlib.h>
#include <string.h>

enum {
    PROFILED_RUNS = 3
};

/* Only the order of its numbers counts. */
static bool read_plain_text(const file_contents *file, const input_target *target,
                            ulna_value *value, ulna_error *error) {
    for (char *gap = file->bytes; (gap = strpbrk(gap, "\t\r\n,:"));)
        *gap = ' ';
    return read_text(file, target, value, error);
}

static ulna_value read_value(const ulna_session *session, size_t index, const char *path,
                             const cli_options *options) {
    input_target target = {ulna_session_input(session, index),
                           ulna_session_declared_shape(session, index), options, NULL};
    ulna_error error;
    file_contents file;
    ulna_value value;
    if (!file_read(path, &options->limits, &file, &error) ||
        !(npy_recognize(&file) ? read_npy : read_plain_text)(&file, &target, &value, &error))
        fail("%s", error.message);
    free(file.bytes);
    return value;
}

/* The files are a list of sets, with one file for each port. The sets take turns. */
static const char *file_for(const argument_list *files, size_t port_count, size_t iteration,
                            size_t port) {
    return files->items[(iteration * port_count + port) % files->count];
}

static input_set read_inputs(const ulna_session *session, const armnn_flags *flags,
                             size_t iteration) {
    input_set inputs = {.count = ulna_session_input_count(session)};
    inputs.values = allocate(inputs.count, sizeof(ulna_value));
    for (size_t i = 0; i < inputs.count; i++) {
        size_t index = i;
        ulna_error error;
        if (flags->input_names.count > 0)
            require(ulna_session_find_input(session, flags->input_names.items[i], &index, &error),
                    &error);
        const ulna_value *input = ulna_session_input(session, index);
        if (inputs.values[index].data)
            fail_usage("-i names '%s' twice", input->name);
        const argument_list *files = &flags->input_files;
        inputs.values[index] =
            files->count ? read_value(session, index, file_for(files, inputs.count, iteration, i),
                                      &flags->options)
                         : value_create(input->type, &input->shape);
    }
    return inputs;
}

static const char *type_name(const ulna_value *value) {
    static const struct {
        ulna_type type;
        const char *name;
    } names[] = {{ULNA_FLOAT32, "Float32"}, {ULNA_FLOAT16, "Float16"}, {ULNA_BFLOAT16, "BFloat16"},
                 {ULNA_UINT8, "QAsymmU8"},  {ULNA_INT8, "QAsymmS8"},   {ULNA_INT16, "QSymmS16"},
                 {ULNA_INT32, "Signed32"},  {ULNA_INT64, "Signed64"},  {ULNA_BOOL, "Boolean"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].type == value->type)
            return names[i].name;
    return ulna_type_name(value->type);
}

static void write_numbers(FILE *stream, const ulna_value *value) {
    for (int64_t i = 0; i < ulna_shape_count(&value->shape); i++) {
        double number = ulna_value_get(value, i);
        if (!type_is_float(value->type))
            fprintf(stream, "%.0f ", number);
        else
            fprintf(stream, stream == stdout ? "%f " : "%g ", number);
    }
}

static void report_output(const ulna_value *output, const char *path, const armnn_flags *flags) {
    ulna_value stored = value_stored(output);
    ulna_value value = flags->options.dequantize && output->quant.count
                           ? value_convert(output, ULNA_FLOAT32, NULL)
                           : value_copy(&stored);
    char *name = text_escape(output->name, false);
    if (path && file_has_extension(path, ".npy")) {
        npy_write(path, &value);
    } else if (path) {
        FILE *stream = draft_create(path);
        fprintf(stream, "%s, %s : ", name, type_name(output));
        write_numbers(stream, &value);
        draft_commit(stream, path);
    }
    if (!flags->is_quiet) {
        printf("%s: ", name);
        write_numbers(stdout, &value);
        putchar('\n');
    }
    free(name);
    value_free(&value);
}

static void check_counts(const ulna_session *session, const armnn_flags *flags) {
    size_t inputs = ulna_session_input_count(session), outputs = ulna_session_output_count(session);
    if (flags->input_names.count > 0 && flags->input_names.count != inputs)
        fail_usage("the model has %zu input%s, but -i names %zu", inputs, plural(inputs),
                   flags->input_names.count);
    if (inputs > 0 && flags->input_files.count % inputs != 0)
        fail_usage("-d takes a file for each of the %zu inputs, or several such sets", inputs);
    if (outputs > 0 && flags->output_files.count % outputs != 0)
        fail_usage("-w takes a file for each of the %zu outputs, or several such sets", outputs);
    if (flags->input_files.count == 0)
        note("no files are given with -d, so the inputs are zeros");
}

/* Gives its time in milliseconds. */
static double run_once(ulna_session *session, const armnn_flags *flags, size_t iteration) {
    input_set inputs = read_inputs(session, flags, iteration);
    ulna_error error;
    require(inputs_feed(&inputs, session, &error), &error);
    inputs_free(&inputs);
    double start = now_ms();
    require(ulna_session_run(session, &error), &error);
    double elapsed = now_ms() - start;
    size_t count = ulna_session_output_count(session);
    const argument_list *files = &flags->output_files;
    for (size_t i = 0; i < count; i++)
        report_output(ulna_session_output(session, i),
                      files->count ? file_for(files, count, iteration, i) : NULL, flags);
    say("Info: Inference time: %.2f ms", elapsed);
    return elapsed;
}

static void write_dot(const ulna_model *model, const char *model_path) {
    const char *extension = strrchr(basename(model_path), '.');
    size_t length = extension ? (size_t)(extension - model_path) : strlen(model_path);
    char *path = text_format("%.*s.dot", (int)length, model_path);
    FILE *stream = draft_create(path);
    ulna_graph_write_dot(ulna_model_graph(model), model, text_write, stream);
    draft_commit(stream, path);
    free(path);
}

static int execute(const armnn_flags *flags) {
    const cli_options *options = &flags->options;
    loaded_model loaded = load_model(options);
    check_counts(loaded.session, flags);
    if (options->dot)
        write_dot(loaded.model, options->model);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < flags->iterations; i++) {
        double elapsed = run_once(loaded.session, flags, i);
        if (flags->threshold_ms > 0 && elapsed > flags->threshold_ms) {
            note("the run took %.2f ms, which is more than --threshold-time", elapsed);
            status = EXIT_BAD_INPUT;
        }
    }
    if (options->profile) {
        workload work = {.model = loaded.model, .session = loaded.session};
        model_profile profile =
            profile_measure(&work, PROFILED_RUNS, options->threads ? options->threads : 1);
        profile_print(&profile);
        profile_free(&profile);
    }
    unload_model(&loaded);
    return status;
}

int execute_network(int argc, char **argv) {
    armnn_flags flags = armnn_flags_parse(argc, argv);
    int status = flags.options.help ? EXIT_SUCCESS : execute(&flags);
    armnn_flags_free(&flags);
    return status;
}
