#include "commands/commands.h"
#include "files/bitmap.h"
#include "inputs/batch.h"
#include "load.h"
#include "reports/classes.h"
#include "reports/drawing.h"
#include "reports/dump.h"
#include "reports/outputs.h"
#include "support/text.h"

#include <stdlib.h>

enum {
    DEFAULT_TOP = 5
};

typedef struct run_job {
    const cli_options *options;
    ulna_session *session;
    label_list labels;
    detector detector;
    const input_set *inputs;
    file_list files;
} run_job;

/* The output to show as classes, or NULL. */
static const ulna_value *find_scores(const run_job *job) {
    return job->options->top ? classes_find_scores(job->session, &job->labels, job->options)
                             : classes_find_labelled(job->session, &job->labels, job->options);
}

static void show_boxes(const run_job *job, cJSON *json) {
    const picture_view *view = &job->inputs->view;
    box_list list = boxes_read(job->session, &job->detector, &job->labels, view, job->options);
    if (job->options->drawing)
        draw_boxes(&list, view, job->options);
    if (json)
        boxes_add_json(&list, json);
    else
        boxes_print(&list);
}

/* Prints the result, or adds it to `json`. */
static void show_result(const run_job *job, cJSON *json) {
    const cli_options *options = job->options;
    if (job->detector.kind && job->inputs->view.path && !options->top) {
        show_boxes(job, json);
        return;
    }
    if (options->min_score > 0)
        fail("--min-score is for an SSD or YOLO that is given a picture");
    if (options->drawing)
        draw_segmentation(ulna_session_output(job->session, 0), &job->inputs->view, options);
    const ulna_value *scores = find_scores(job);
    size_t top = options->top ? options->top : DEFAULT_TOP;
    if (scores && json)
        classes_add_json(scores, &job->labels, top, json);
    else if (scores)
        classes_print(scores, &job->labels, top);
    else if (json)
        outputs_add_json(job->session, options->dequantize, !options->output_folder, json);
    else
        outputs_print(job->session, options->dequantize);
}

static int run_once(const run_job *job, const input_set *inputs) {
    const cli_options *options = job->options;
    ulna_error error;
    require(inputs_run(inputs, job->session, &error), &error);
    if (options->output_folder)
        outputs_write(job->session, options->dequantize, options->output_folder);
    cJSON *json = options->json ? json_create() : NULL;
    show_result(job, json);
    if (json)
        json_print_line(json);
    return EXIT_SUCCESS;
}

static void report_file(void *user, size_t index, const char *problem) {
    const run_job *job = user;
    const cli_options *options = job->options;
    cJSON *line = json_create();
    json_add_text(line, "file", job->files.names[index]);
    if (problem)
        json_add_text(line, "error", problem);
    else
        show_result(job, line);
    if (!problem && options->output_folder) {
        char *folder = text_format("%s/%s", options->output_folder, job->files.names[index]);
        outputs_write(job->session, options->dequantize, folder);
        free(folder);
    }
    json_print_line(line);
    fflush(stdout);
}

static int run_folder(run_job *job, input_set *inputs) {
    job->files = folder_list(inputs->folder);
    int status = batch_run(job->session, job->options, inputs, &job->files, report_file, job);
    file_list_free(&job->files);
    return status;
}

static int run(const cli_options *options) {
    if (options->drawing && !file_has_extension(options->drawing, BITMAP_EXTENSIONS))
        fail_usage("--draw writes a .png, .jpg or .bmp file, not %s", options->drawing);
    ulna_graph *graph = load_graph(options);
    run_job job = {options, .labels = classes_read_labels(graph, options)};
    job.detector = boxes_prepare(graph, &job.labels, options);
    loaded_model loaded = compile_model(graph, options, (ulna_handle){0});
    job.session = loaded.session;
    tensor_dump dump = {.folder = options->dump_folder, .graph = graph};
    if (!dump.folder)
        ulna_graph_release(graph);
    input_set inputs = inputs_read(job.session, options, FILES_OR_FOLDER);
    job.inputs = &inputs;
    if (options->drawing && (inputs.folder || !inputs.view.path))
        fail_usage("--draw needs one picture as the model's first input");
    if (dump.folder && inputs.folder)
        fail_usage("--dump takes one run, so %s cannot be a folder", inputs.folder);
    if (dump.folder)
        dump_start(&dump, loaded.model, loaded.session);
    int status = inputs.folder ? run_folder(&job, &inputs) : run_once(&job, &inputs);
    inputs_free(&inputs);
    labels_free(&job.labels);
    unload_model(&loaded);
    if (dump.folder)
        ulna_graph_release(graph);
    return status;
}

const cli_command command_run = {
    .name = "run",
    .id = RUN,
    .summary = "run a model on files, and print or save its outputs",
    .usage = "MODEL [-i [NAME=]FILE]... [OPTION]...",
    .details = "Runs a model on .npy files, pictures (JPEG, PNG, BMP), sound (WAV), text (.txt,\n"
               ".csv) or raw bytes (.raw, .bin). Pictures and sound are fitted to their input.\n"
               "With labels, given or in the model, it prints the best classes as score, index\n"
               "and name; for an SSD or YOLO, boxes in the picture's pixels; and else the start\n"
               "of each output. For a folder it runs each file and prints a line of JSON.\n",
    .examples = "  ulna run mobilenet.tflite -i cat.jpg --labels labels.txt\n"
                "  ulna run mobilenet.tflite -i photos/ --labels labels.txt > classes.jsonl\n"
                "  ulna run yolo11n.onnx -i street.jpg --draw boxes.jpg\n"
                "  ulna run bert.onnx -i input_ids=ids.npy -i attention_mask=mask.npy -o results\n"
                "  ulna run frozen.pb -i cat.jpg --range 0,1 --output pool5 -o features\n",
    .execute = run,
};
