/* A compilation, and the sessions that its executions borrow. */
#ifndef ULNA_INTEGRATIONS_NNAPI_COMPILATION_H
#define ULNA_INTEGRATIONS_NNAPI_COMPILATION_H

#include <pthread.h>

#include "common/loan.h"
#include "nnapi/translation.h"

typedef struct nn_runner {
    struct nn_runner *next;
    ulna_session *session;
    /* What its model was compiled for, or NULL if that is the general one. */
    char *key;
    size_t key_size;
    ulna_loan loans[]; /* for the inputs, then the outputs */
} nn_runner;

struct ANeuralNetworksCompilation {
    const ANeuralNetworksModel *model;
    nn_stage stage;
    char *backends;      /* NULL for Ulna's default */
    bool has_one_device; /* that the user chose */
    uint64_t timeout_ns; /* of finishing it, or 0 */
    /* For the inputs as they are declared. NULL if too much about them is open. */
    ulna_model *general;
    pthread_mutex_t lock;
    nn_runner *idle; /* the latest first */
};

/* An input or output of a finished compilation. */
int nn_find_end(const ANeuralNetworksCompilation *compilation, bool is_input, int64_t index,
                const nn_operand **operand);
/* `inputs` is as for nn_translate(). */
ulna_status nn_compile(const ANeuralNetworksCompilation *compilation, const nn_argument *inputs,
                       ulna_model **model, ulna_error *error);

/* runners.c. Any thread may call these. */

/* Gives a session that takes these inputs, compiling for them if it must. */
ulna_status nn_borrow_runner(ANeuralNetworksCompilation *compilation, const nn_argument *inputs,
                             nn_runner **runner, ulna_error *error);
void nn_return_runner(ANeuralNetworksCompilation *compilation, nn_runner *runner);
/* With those that follow it. */
void nn_release_runners(nn_runner *runner);

#endif
