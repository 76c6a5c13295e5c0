#include "commands/commands.h"
#include "inputs/batch.h"
#include "load.h"
#include "reports/classes.h"
#include "support/table.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TOP_5 = 5
};

typedef struct tally {
    char *folder;
    int64_t index; /* its class, or ULNA_UNKNOWN until a run has shown how many there are */
    size_t files;
    size_t top1;
    size_t top5;
} tally;

typedef struct evaluation {
    const cli_options *options;
    const ulna_session *session;
    label_list labels;
    file_list files;
    size_t *tally_of_file;
    tally *tallies;
    size_t tally_count;
    tally total;
    size_t failed;
} evaluation;

/* Files beside the classes' folders, such as a README, belong to no class and are left out. */
static void sort_into_classes(evaluation *job, const char *root) {
    file_list *files = &job->files;
    job->tally_of_file = allocate(files->count, sizeof(size_t));
    job->tallies = allocate(files->count, sizeof(tally));
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        char *name = files->names[i];
        size_t length = strcspn(name, "/");
        if (!name[length]) {
            note_once("%s and any other file outside a class's folder is left out", name);
            free(name);
            continue;
        }
        if (kept == 0 || strncmp(name, files->names[kept - 1], length + 1) != 0)
            job->tallies[job->tally_count++] =
                (tally){text_format("%.*s", (int)length, name), .index = ULNA_UNKNOWN};
        job->tally_of_file[kept] = job->tally_count - 1;
        files->names[kept++] = name;
    }
    files->count = kept;
    if (kept == 0)
        fail("%s has no folders with files; make one for each class, named as its label", root);
}

static int64_t find_class(const label_list *labels, int64_t class_count, const char *folder) {
    bool has_labels = labels_fit(labels, class_count);
    int64_t found[2];
    size_t matches = has_labels ? labels_find(labels, class_count, folder, found) : 0;
    if (matches > 1)
        fail("the folder '%s' could be class %" PRId64 " or %" PRId64 "; name it by its index",
             folder, found[0], found[1]);
    if (matches == 1)
        return found[0];
    char *end = NULL;
    int64_t index = strtoll(folder, &end, 10);
    if (*end || index < 0 || index >= class_count)
        fail("the folder '%s' is not named %s an index below %" PRId64 "%s", folder,
             has_labels ? "as a label, nor by" : "by", class_count,
             has_labels ? "" : "; give the classes' names with --labels");
    return index;
}

/* A class's rank, from 0. One with no score, or with NaN, misses even among few classes. */
static int64_t rank_of(const ulna_value *scores, int64_t index) {
    if (index >= classes_count(scores) || isnan(ulna_value_get(scores, index)))
        return TOP_5;
    scored_class *ranked = classes_rank(scores, 0);
    int64_t rank = 0;
    while (ranked[rank].index != index)
        rank++;
    free(ranked);
    return rank;
}

static void count_in(tally *counts, int64_t rank) {
    counts->files++;
    counts->top1 += rank == 0;
    counts->top5 += rank < TOP_5;
}

static void judge_file(void *user, size_t index, const char *problem) {
    evaluation *job = user;
    if (problem) {
        job->failed++;
        return;
    }
    const ulna_value *scores = classes_find_scores(job->session, &job->labels, job->options);
    int64_t count = classes_count(scores);
    if (classes_rows(scores) != 1 || count < 2)
        fail("%s gives %" PRId64 " rows of %" PRId64 " scores; eval needs one score for each class",
             job->files.names[index], classes_rows(scores), count);
    /* All at once, so that a misnamed folder is reported before the long wait. */
    for (size_t i = 0; i < job->tally_count && job->total.files == 0; i++)
        job->tallies[i].index = find_class(&job->labels, count, job->tallies[i].folder);

    tally *counts = &job->tallies[job->tally_of_file[index]];
    int64_t rank = rank_of(scores, counts->index);
    count_in(counts, rank);
    count_in(&job->total, rank);
}

static double share(size_t hits, const tally *counts) {
    return (double)hits / (double)counts->files;
}

static void add_row(text_table *table, const char *name, const tally *counts) {
    table_cell(table, "%s", name);
    table_cell(table, "%zu", counts->files);
    table_cell(table, counts->files ? "%.2f%%" : "-", 100 * share(counts->top1, counts));
    table_cell(table, counts->files ? "%.2f%%" : "-", 100 * share(counts->top5, counts));
}

static void print_text(const evaluation *job) {
    text_table table = {.alignment = "lrrr"};
    table_titles(&table, "class|files|top-1|top-5");
    for (size_t i = 0; i < job->tally_count; i++)
        add_row(&table, job->tallies[i].folder, &job->tallies[i]);
    table_titles(&table, "");
    add_row(&table, "all", &job->total);
    table_print(&table);
}

static void add_tally(cJSON *object, const tally *counts) {
    json_add_size(object, "files", counts->files);
    cJSON_AddNumberToObject(object, "top1", share(counts->top1, counts));
    cJSON_AddNumberToObject(object, "top5", share(counts->top5, counts));
}

static void print_json(const evaluation *job) {
    cJSON *root = json_create();
    add_tally(root, &job->total);
    json_add_size(root, "failed", job->failed);
    cJSON *classes = cJSON_AddArrayToObject(root, "classes");
    for (size_t i = 0; i < job->tally_count; i++) {
        cJSON *item = json_append(classes);
        json_add_text(item, "folder", job->tallies[i].folder);
        cJSON_AddNumberToObject(item, "index", (double)job->tallies[i].index);
        add_tally(item, &job->tallies[i]);
    }
    json_write(root, stdout);
}

static void evaluation_free(evaluation *job) {
    for (size_t i = 0; i < job->tally_count; i++)
        free(job->tallies[i].folder);
    free(job->tallies);
    free(job->tally_of_file);
    file_list_free(&job->files);
    labels_free(&job->labels);
}

static int eval(const cli_options *options) {
    ulna_graph *graph = load_graph(options);
    loaded_model loaded = compile_model(graph, options, (ulna_handle){0});
    evaluation job = {options, loaded.session, .labels = classes_read_labels(graph, options)};
    ulna_graph_release(graph);
    input_set inputs = inputs_read(loaded.session, options, FILES_OR_FOLDER);
    if (!inputs.folder)
        fail("eval needs a folder, with one inside it for each class");
    job.files = folder_list(inputs.folder);
    sort_into_classes(&job, inputs.folder);
    int status = batch_run(loaded.session, options, &inputs, &job.files, judge_file, &job);
    if (job.total.files > 0)
        (options->json ? print_json : print_text)(&job);
    evaluation_free(&job);
    inputs_free(&inputs);
    unload_model(&loaded);
    return status;
}

const cli_command command_eval = {
    .name = "eval",
    .id = EVAL,
    .summary = "measure a classifier's top-1 and top-5 accuracy on a folder",
    .usage = "MODEL FOLDER [OPTION]...",
    .details = "Runs a classifier on each file of FOLDER, which holds a folder for each class,\n"
               "named as its label or by its index. Files that cannot be run are reported and\n"
               "left out of the shares, and the exit status is then 1.\n",
    .examples = "  ulna eval mobilenet.tflite validation/ --labels labels.txt\n"
                "  ulna eval mnist.onnx digits/ --mean 0.1307 --std 0.3081 --json\n",
    .execute = eval,
};
