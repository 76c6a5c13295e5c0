/* usage: run_ulna MODEL exact|fast [INPUT]...
 *        run_ulna DECODER exact|fast PROMPT_LENGTH
 *
 * Runs a model, or decodes a token, once to warm up and once between marks for count_blocks.c. The
 * end of each step is marked too, and its name is printed. An input is a file of raw elements. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ulna/generator.h>
#include <ulna/inspect.h>

static ulna_error error;
static const ulna_session_options one_thread = {.size = sizeof one_thread, .threads = 1};

static void check(ulna_status status) {
    if (status == ULNA_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}

static void mark(void) {
    (void)getppid();
}

/* Printing lies between two marks of its own, so that it need not be counted. */
static void mark_step(void *user, const ulna_profile_event *event) {
    (void)user;
    mark();
    const ulna_shape *shape = &event->step->nodes[event->step->node_count - 1]->outputs[0]->shape;
    printf("%s\t", event->kernel);
    for (int axis = 0; axis < shape->rank; axis++)
        printf("%s%lld", axis > 0 ? "x" : "", (long long)shape->dims[axis]);
    printf("\t%.0f\n", event->operations / 2);
    mark();
}

static void read_input(const ulna_value *input, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fread(input->data, 1, input->size, file) != input->size) {
        fprintf(stderr, "cannot read %zu bytes from %s\n", input->size, path);
        exit(EXIT_FAILURE);
    }
    fclose(file);
}

static void infer(ulna_model *model, char **paths) {
    ulna_session *session;
    check(ulna_session_create(model, &one_thread, &session, &error));
    for (size_t i = 0; paths[i] && i < ulna_session_input_count(session); i++)
        read_input(ulna_session_input(session, i), paths[i]);
    check(ulna_session_run(session, &error));
    ulna_session_set_profiler(session, mark_step, NULL);
    mark();
    check(ulna_session_run(session, &error));
    mark();
    ulna_session_release(session);
}

static void decode(ulna_model *model, int32_t prompt_length) {
    const ulna_generator_options options = {sizeof options, .session = &one_thread};
    ulna_generator *generator;
    const float *logits;
    check(ulna_generator_create(model, &options, &generator, &error));
    for (int32_t token = 0; token < prompt_length; token++)
        check(ulna_generator_feed(generator, &token, 1, &logits, &error));
    ulna_session_set_profiler(ulna_generator_session(generator), mark_step, NULL);
    mark();
    check(ulna_generator_feed(generator, &prompt_length, 1, &logits, &error));
    mark();
    ulna_generator_release(generator);
}

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    const ulna_model_options options = {
        .size = sizeof options, .threads = 1, .fast_math = strcmp(argv[2], "fast") == 0};
    ulna_model *model;
    check(ulna_model_open(argv[1], &options, &model, &error));
    if (ulna_model_why_no_generator(model))
        infer(model, argv + 3);
    else
        decode(model, (int32_t)strtol(argv[3], NULL, 10));
    ulna_model_release(model);
    return EXIT_SUCCESS;
}
