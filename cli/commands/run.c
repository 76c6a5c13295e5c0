#include "commands/commands.h"
#include "describe.h"
#include "files/labels.h"
#include "files/npy.h"
#include "inputs.h"
#include "load.h"
#include "table.h"
#include "text.h"
#include "value.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    DEFAULT_TOP = 5,
    SHOWN_ELEMENTS = 12,
    LONGEST_FILE_STEM = 100
};

typedef struct tensor_dump {
    const char *folder;
    size_t count;
} tensor_dump;

/* Undoes what the passes did to the order of a tensor's axes. */
static ulna_value in_original_layout(const ulna_tensor *tensor, const ulna_value *value) {
    if (tensor->origin == ULNA_UNKNOWN)
        return value_copy(value);
    uint8_t inverse[ULNA_MAX_RANK] = {0};
    for (int32_t axis = 0; axis < value->shape.rank; axis++)
        inverse[tensor->origin_order[axis]] = (uint8_t)axis;
    return value_transpose(value, inverse);
}

/* A file's number makes it unique, so that its name can be cut down to harmless characters. */
static ulna_status dump_tensor(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                               const ulna_value *value, ulna_error *error) {
    (void)step;
    (void)error;
    tensor_dump *dump = user;
    char *stem = text_format("%.*s", LONGEST_FILE_STEM, tensor->name ? tensor->name : "");
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-')
            *letter = '_';
    char *path = text_format("%s/%04zu_%s.npy", dump->folder, dump->count++, stem);
    ulna_value original = in_original_layout(tensor, value);
    npy_write(path, &original);
    value_free(&original);
    free(path);
    free(stem);
    return ULNA_OK;
}

static void write_outputs(const ulna_session *session, const char *folder) {
    for (size_t i = 0; i < ulna_session_output_count(session); i++) {
        char *path = text_format("%s/output_%zu.npy", folder, i);
        npy_write(path, ulna_session_output(session, i));
        free(path);
    }
}

static void print_output(const ulna_value *output) {
    say("%s: %s%s", output->name, describe_tensor(output->type, &output->shape).text,
        output->quant.count ? ", dequantised" : "");
    int64_t count = output->type == ULNA_COMPLEX64 ? 0 : ulna_shape_count(&output->shape);
    if (count == 0)
        return;
    int digits = type_is_float(output->type) || output->quant.count ? 6 : 17;
    putchar(' ');
    for (int64_t i = 0; i < count && i < SHOWN_ELEMENTS; i++)
        printf(" %.*g", digits, ulna_value_get(output, i));
    puts(count > SHOWN_ELEMENTS ? " ..." : "");
}

typedef struct scored_class {
    int64_t index;
    double score;
} scored_class;

static int best_first(const void *left, const void *right) {
    const scored_class *a = left;
    const scored_class *b = right;
    double a_score = isnan(a->score) ? -INFINITY : a->score;
    double b_score = isnan(b->score) ? -INFINITY : b->score;
    if (a_score != b_score)
        return a_score < b_score ? 1 : -1;
    return (a->index > b->index) - (a->index < b->index);
}

static int64_t batch_size(const ulna_value *scores) {
    return scores->shape.rank >= 2 ? scores->shape.dims[0] : 1;
}

static int64_t class_count(const ulna_value *scores) {
    int64_t batch = batch_size(scores);
    return batch > 0 ? ulna_shape_count(&scores->shape) / batch : 0;
}

static const ulna_value *find_scores(const ulna_session *session, const label_list *labels) {
    char *outputs = text_format("%s", "");
    for (size_t i = 0; i < ulna_session_output_count(session); i++) {
        const ulna_value *output = ulna_session_output(session, i);
        if (output->type != ULNA_COMPLEX64 && labels_fit(labels, class_count(output))) {
            free(outputs);
            return output;
        }
        text_append(&outputs, "%s'%s' is %s", i > 0 ? ", " : "", output->name,
                    describe_shape(&output->shape).text);
    }
    if (labels->first_gap)
        text_append(&outputs, "; blank lines, such as line %zu, do not count", labels->first_gap);
    fail("%s has %zu labels, one a line, but no output has that many classes: %s",
         labels->file.path, labels->count, outputs);
}

static void print_classes(const ulna_value *scores, const label_list *labels, size_t top) {
    int64_t count = class_count(scores);
    scored_class *classes = allocate((size_t)count, sizeof *classes);
    for (int64_t row = 0; row < batch_size(scores); row++) {
        for (int64_t i = 0; i < count; i++)
            classes[i] = (scored_class){i, ulna_value_get(scores, row * count + i)};
        qsort(classes, (size_t)count, sizeof *classes, best_first);
        text_table table = {.alignment = "rrl"};
        for (size_t i = 0; i < top && i < (size_t)count; i++) {
            table_cell(&table, "%.4f", classes[i].score);
            table_cell(&table, "%" PRId64, classes[i].index);
            table_cell(&table, "%s", labels_name(labels, count, classes[i].index));
        }
        if (row > 0)
            putchar('\n');
        table_print(&table);
    }
    free(classes);
}

static int run(const cli_options *options) {
    loaded_model loaded = load_model(options);
    ulna_session *session = loaded.session;
    label_list labels = options->labels ? labels_read(options->labels) : (label_list){0};
    input_set inputs = inputs_read(session, options, REFUSE_MISSING);
    inputs_apply(&inputs, session);
    inputs_free(&inputs);

    tensor_dump dump = {.folder = options->dump_folder};
    if (dump.folder) {
        folder_create(dump.folder);
        ulna_session_set_observer(session, dump_tensor, &dump);
    }
    ulna_error error;
    require(ulna_session_run(session, &error), &error);

    if (options->output_folder) {
        folder_create(options->output_folder);
        write_outputs(session, options->output_folder);
    }
    if (options->labels) {
        print_classes(find_scores(session, &labels), &labels,
                      options->top ? options->top : DEFAULT_TOP);
    } else {
        for (size_t i = 0; i < ulna_session_output_count(session); i++)
            print_output(ulna_session_output(session, i));
    }
    labels_free(&labels);
    unload_model(&loaded);
    return EXIT_SUCCESS;
}

const cli_command command_run = {
    .name = "run",
    .id = RUN,
    .summary = "run a model on files, and print or save its outputs",
    .usage = "MODEL [-i [NAME=]FILE]... [OPTION]...",
    .details = "Runs a model once. A .npy file gives an open input its shape. A JPEG, PNG or BMP\n"
               "picture is resized, laid out and quantised for its input. With --labels the best\n"
               "classes are printed, each as score, index and name; else each output's start.\n",
    .examples = "  ulna run mobilenet.tflite -i cat.jpg --labels labels.txt\n"
                "  ulna run bert.onnx -i input_ids=ids.npy -i attention_mask=mask.npy -o results\n"
                "  ulna run frozen.pb -i cat.jpg --range 0,1 --output pool5 -o features\n",
    .execute = run,
};
