/* A compilation's compiled model and idle sessions. Clients make an execution for each run, so
 * executions borrow sessions from here, with their memory and bindings. Any thread may borrow. */
#ifndef ULNA_INTEGRATIONS_NNAPI_SESSION_CACHE_H
#define ULNA_INTEGRATIONS_NNAPI_SESSION_CACHE_H

#include "base/os/threads.h"
#include "common/binding.h"
#include "nnapi/translation.h"

typedef struct nn_cached_session {
    struct nn_cached_session *next;
    ulna_session *session;
    /* The inputs that its model was specialized for, or NULL if it runs the general model. */
    char *key;
    size_t key_size;
    ulna_client_binding bindings[]; /* for the inputs, then the outputs */
} nn_cached_session;

typedef struct nn_session_cache {
    const ANeuralNetworksModel *model;
    char *backends; /* from malloc(), or NULL for Ulna's default */
    /* Compiled for the inputs as they are declared. NULL if only an execution can tell enough. */
    ulna_model *general;
    ulna_mutex lock;
    nn_cached_session *idle; /* the most recently used first */
} nn_session_cache;

void nn_session_cache_init(nn_session_cache *cache, const ANeuralNetworksModel *model);
void nn_session_cache_destroy(nn_session_cache *cache);
/* Sets `cache->general`. A timeout of 0 is none. */
ulna_status nn_compile_general(nn_session_cache *cache, uint64_t timeout_ns, ulna_error *error);

/* Gives a session that takes these inputs, and compiles for them if it must. */
ulna_status nn_borrow_session(nn_session_cache *cache, const nn_argument *inputs,
                              nn_cached_session **borrowed, ulna_error *error);
void nn_return_session(nn_session_cache *cache, nn_cached_session *borrowed);

#endif
