/* usage: repeat_ulna MODEL RUNS. Runs a model on zeros, with one thread. */
#include <stdio.h>
#include <stdlib.h>
#include <ulna/ulna.h>

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    ulna_error error;
    ulna_model *model = NULL;
    ulna_session *session = NULL;
    ulna_model_options compiling = {.size = sizeof compiling, .threads = 1};
    ulna_session_options running = {.size = sizeof running, .threads = 1};
    ulna_status status = ulna_model_open(argv[1], &compiling, &model, &error);
    if (status == ULNA_OK)
        status = ulna_session_create(model, &running, &session, &error);
    for (long runs = strtol(argv[2], NULL, 10); status == ULNA_OK && runs > 0; runs--)
        status = ulna_session_run(session, &error);
    if (status != ULNA_OK)
        fprintf(stderr, "%s\n", error.message);
    ulna_session_release(session);
    ulna_model_release(model);
    return status == ULNA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
