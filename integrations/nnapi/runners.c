/* Clients make an execution for each run, so sessions are kept by the compilation, with their
 * memory, threads and bindings. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nnapi/compilation.h"
#include "nnapi/device.h"

enum {
    MOST_IDLE = 8
};

static bool suits_general(const ANeuralNetworksCompilation *compilation,
                          const nn_argument *inputs) {
    for (size_t i = 0; i < compilation->model->inputs.count; i++)
        if (!inputs[i].data)
            return false;
    return compilation->general != NULL;
}

/* All that nn_translate() reads of the inputs. False if memory runs out. */
static bool make_key(const ANeuralNetworksModel *model, const nn_argument *inputs,
                     nn_runner *wanted) {
    FILE *key = open_memstream(&wanted->key, &wanted->key_size);
    for (size_t i = 0; key && i < model->inputs.count; i++) {
        const nn_operand *operand = nn_operand_at(model, model->inputs, i);
        fputs(inputs[i].data ? ulna_shape_text(&inputs[i].shape).text : "-", key);
        if (inputs[i].data && operand->is_option)
            fwrite(inputs[i].data, 1, nn_size_of(operand->type.code, &inputs[i].shape), key);
    }
    return key && fclose(key) == 0;
}

static nn_runner *take_idle(ANeuralNetworksCompilation *compilation, const nn_runner *wanted) {
    pthread_mutex_lock(&compilation->lock);
    nn_runner **link = &compilation->idle;
    while (*link &&
           ((*link)->key_size != wanted->key_size ||
            (wanted->key_size && memcmp((*link)->key, wanted->key, wanted->key_size) != 0)))
        link = &(*link)->next;
    nn_runner *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&compilation->lock);
    return found;
}

static ulna_status start_session(const ANeuralNetworksCompilation *compilation,
                                 const nn_argument *inputs, nn_runner *runner, ulna_error *error) {
    ulna_session_options options = {sizeof options, .threads = nn_thread_count()};
    if (!runner->key)
        return ulna_session_create(compilation->general, &options, &runner->session, error);
    ulna_model *model;
    ULNA_TRY(nn_compile(compilation, inputs, &model, error));
    ulna_status status = ulna_session_create(model, &options, &runner->session, error);
    ulna_model_release(model);
    return status;
}

ulna_status nn_borrow_runner(ANeuralNetworksCompilation *compilation, const nn_argument *inputs,
                             nn_runner **runner, ulna_error *error) {
    const ANeuralNetworksModel *model = compilation->model;
    nn_runner wanted = {0};
    if (!suits_general(compilation, inputs) && !make_key(model, inputs, &wanted))
        return ulna_out_of_memory(error);
    if ((*runner = take_idle(compilation, &wanted))) {
        free(wanted.key);
        return ULNA_OK;
    }
    size_t ends = model->inputs.count + model->outputs.count;
    if (!(*runner = calloc(1, sizeof wanted + ends * sizeof *wanted.loans))) {
        free(wanted.key);
        return ulna_out_of_memory(error);
    }
    **runner = wanted;
    ulna_status status = start_session(compilation, inputs, *runner, error);
    if (status != ULNA_OK)
        nn_release_runners(*runner);
    return status;
}

void nn_return_runner(ANeuralNetworksCompilation *compilation, nn_runner *runner) {
    pthread_mutex_lock(&compilation->lock);
    runner->next = compilation->idle;
    compilation->idle = runner;
    for (int kept = 1; kept < MOST_IDLE && runner->next; kept++)
        runner = runner->next;
    nn_runner *surplus = runner->next;
    runner->next = NULL;
    pthread_mutex_unlock(&compilation->lock);
    nn_release_runners(surplus);
}

void nn_release_runners(nn_runner *runner) {
    while (runner) {
        nn_runner *next = runner->next;
        ulna_session_release(runner->session);
        free(runner->key);
        free(runner);
        runner = next;
    }
}
