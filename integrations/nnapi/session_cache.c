#include "nnapi/session_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nnapi/device.h"

/* Each idle session holds an arena, and perhaps a model of its own. This many serve a client that
 * alternates among a few shapes or threads. */
enum {
    MOST_IDLE = 8
};

/* Also releases those that follow it. */
static void release_sessions(nn_cached_session *borrowed) {
    while (borrowed) {
        nn_cached_session *next = borrowed->next;
        ulna_session_release(borrowed->session);
        free(borrowed->key);
        free(borrowed);
        borrowed = next;
    }
}

void nn_session_cache_init(nn_session_cache *cache, const ANeuralNetworksModel *model) {
    *cache = (nn_session_cache){.model = model};
    ulna_mutex_init(&cache->lock);
}

void nn_session_cache_destroy(nn_session_cache *cache) {
    release_sessions(cache->idle);
    ulna_model_release(cache->general);
    ulna_mutex_destroy(&cache->lock);
    free(cache->backends);
}

/* `inputs` is as for nn_translate(). */
static ulna_status compile(const nn_session_cache *cache, const nn_argument *inputs,
                           uint64_t timeout_ns, ulna_model **model, ulna_error *error) {
    ulna_graph *graph;
    ULNA_TRY(nn_translate(cache->model, inputs, nn_runtime(), &graph, error));
    ulna_model_options options = {sizeof options, .backends = cache->backends,
                                  .threads = nn_thread_count(),
                                  .fast_math = cache->model->is_relaxed, .timeout_ns = timeout_ns};
    ulna_status status = ulna_graph_compile(graph, &options, model, error);
    ulna_graph_release(graph);
    return status;
}

ulna_status nn_compile_general(nn_session_cache *cache, uint64_t timeout_ns, ulna_error *error) {
    return compile(cache, NULL, timeout_ns, &cache->general, error);
}

static bool suits_general(const nn_session_cache *cache, const nn_argument *inputs) {
    for (size_t i = 0; i < cache->model->inputs.count; i++)
        if (!inputs[i].data)
            return false;
    return cache->general != NULL;
}

/* The key holds all that nn_translate() reads of the inputs. False if memory runs out. */
static bool make_key(const ANeuralNetworksModel *model, const nn_argument *inputs,
                     nn_cached_session *wanted) {
    FILE *key = open_memstream(&wanted->key, &wanted->key_size);
    for (size_t i = 0; key && i < model->inputs.count; i++) {
        const nn_operand *operand = nn_operand_at(model, model->inputs, i);
        fputs(inputs[i].data ? ulna_shape_text(&inputs[i].shape).text : "-", key);
        if (inputs[i].data && operand->is_option)
            fwrite(inputs[i].data, 1, nn_size_of(operand->type.code, &inputs[i].shape), key);
    }
    return key && fclose(key) == 0;
}

static nn_cached_session *take_idle(nn_session_cache *cache, const nn_cached_session *wanted) {
    ulna_mutex_lock(&cache->lock);
    nn_cached_session **link = &cache->idle;
    while (*link &&
           ((*link)->key_size != wanted->key_size ||
            (wanted->key_size && memcmp((*link)->key, wanted->key, wanted->key_size) != 0)))
        link = &(*link)->next;
    nn_cached_session *found = *link;
    if (found)
        *link = found->next;
    ulna_mutex_unlock(&cache->lock);
    return found;
}

static ulna_status start_session(const nn_session_cache *cache, const nn_argument *inputs,
                                 nn_cached_session *borrowed, ulna_error *error) {
    ulna_session_options options = {sizeof options, .threads = nn_thread_count()};
    if (!borrowed->key)
        return ulna_session_create(cache->general, &options, &borrowed->session, error);
    ulna_model *model;
    ULNA_TRY(compile(cache, inputs, 0, &model, error));
    ulna_status status = ulna_session_create(model, &options, &borrowed->session, error);
    ulna_model_release(model);
    return status;
}

ulna_status nn_borrow_session(nn_session_cache *cache, const nn_argument *inputs,
                              nn_cached_session **borrowed, ulna_error *error) {
    const ANeuralNetworksModel *model = cache->model;
    nn_cached_session wanted = {0};
    if (!suits_general(cache, inputs) && !make_key(model, inputs, &wanted))
        return ulna_out_of_memory(error);
    if ((*borrowed = take_idle(cache, &wanted))) {
        free(wanted.key);
        return ULNA_OK;
    }
    size_t ports = model->inputs.count + model->outputs.count;
    if (!(*borrowed = calloc(1, sizeof wanted + ports * sizeof *wanted.bindings))) {
        free(wanted.key);
        return ulna_out_of_memory(error);
    }
    **borrowed = wanted;
    ulna_status status = start_session(cache, inputs, *borrowed, error);
    if (status != ULNA_OK)
        release_sessions(*borrowed);
    return status;
}

void nn_return_session(nn_session_cache *cache, nn_cached_session *borrowed) {
    ulna_mutex_lock(&cache->lock);
    borrowed->next = cache->idle;
    cache->idle = borrowed;
    for (int kept = 1; kept < MOST_IDLE && borrowed->next; kept++)
        borrowed = borrowed->next;
    nn_cached_session *surplus = borrowed->next;
    borrowed->next = NULL;
    ulna_mutex_unlock(&cache->lock);
    release_sessions(surplus);
}
