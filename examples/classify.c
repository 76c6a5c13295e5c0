/* Classifies a picture in five calls.
 *
 *     cc examples/classify.c $(pkg-config --cflags --libs ulna) -o classify
 *     convert examples/demo/star.png -resize 32x32 rgb:- | ./classify examples/demo/shapes.tflite
 *
 * The picture comes as raw bytes, in the size and layout of the model's input.
 */
#include <stdio.h>
#include <stdlib.h>
#include <ulna/ulna.h>

static void print_best_class(const ulna_value *output) {
    const float *scores = output->data;
    size_t best = 0;
    for (size_t i = 1; i < output->size / sizeof *scores; i++)
        if (scores[i] > scores[best])
            best = i;
    printf("class %zu, with a score of %.2f\n", best, scores[best]);
}

/* Gives NULL, or what went wrong. */
static const char *classify(ulna_session *session, ulna_error *error) {
    const ulna_value *input = ulna_session_input(session, 0);
    if (!input || fread(input->data, 1, input->size, stdin) != input->size)
        return "the picture does not fill the model's input";
    if (ulna_session_run(session, error) != ULNA_OK)
        return error->message;
    const ulna_value *output = ulna_session_output(session, 0);
    if (!output || output->type != ULNA_FLOAT32 || output->size == 0)
        return "the model does not give float32 scores";
    print_best_class(output);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: classify MODEL < PIXELS\n", stderr);
        return 2;
    }
    ulna_error error;
    ulna_model *model = NULL;
    ulna_session *session = NULL;
    const char *problem = error.message;
    if (ulna_model_open(argv[1], NULL, &model, &error) == ULNA_OK &&
        ulna_session_create(model, NULL, &session, &error) == ULNA_OK)
        problem = classify(session, &error);
    if (problem)
        fprintf(stderr, "%s\n", problem);
    ulna_session_release(session);
    ulna_model_release(model);
    return problem ? EXIT_FAILURE : EXIT_SUCCESS;
}
