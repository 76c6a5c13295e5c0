/* A model of any format is loaded, saved, compiled and run. The seeds decide which format. */
#include <stdlib.h>
#include <string.h>

#include "formats/ulna/layout.h"
#include "target.h"

enum {
    TIMEOUT_NS = 200000000
};

/* Low enough that no single step takes long. */
static const ulna_limits limits = {.size = sizeof limits,
                                   .tensor_bytes = 64 << 10,
                                   .nodes = 2000,
                                   .nesting = 8,
                                   .loop_iterations = 50,
                                   .memory_bytes = 64 << 20};

/* Else hardly any change to a .ulna file would get past its checksum. */
static void mend_checksum(uint8_t *bytes, size_t size) {
    ulna_file_header header;
    if (size < sizeof header || memcmp(bytes, ULNA_FILE_MAGIC, sizeof header.magic) != 0)
        return;
    memcpy(&header, bytes, sizeof header);
    if (header.description_size > size - sizeof header)
        return;
    header.checksum = ulna_file_checksum(&header, bytes + sizeof header);
    memcpy(bytes, &header, sizeof header);
}

static ulna_status discard(void *user, const void *bytes, size_t size, ulna_error *error) {
    (void)user, (void)bytes, (void)size, (void)error;
    return ULNA_OK;
}

/* The file's last bytes serve as data too, so that the fuzzer steers indices and sizes. */
static void fill_inputs(ulna_session *session, const uint8_t *bytes, size_t size) {
    for (size_t index = 0; index < ulna_session_input_count(session); index++) {
        const ulna_value *input = ulna_session_input(session, index);
        size_t length = input->size < size ? input->size : size;
        if (length > 0)
            memcpy(input->data, bytes + size - length, length);
    }
}

static void run(const ulna_graph *graph, const uint8_t *bytes, size_t size) {
    ulna_model_options compiling = {.size = sizeof compiling, .threads = 1};
    ulna_session_options running = {.size = sizeof running, .threads = 1};
    ulna_model *model = NULL;
    ulna_session *session = NULL;
    if (ulna_graph_compile(graph, &compiling, &model, NULL) == ULNA_OK &&
        ulna_session_create(model, &running, &session, NULL) == ULNA_OK) {
        ulna_session_set_timeout(session, TIMEOUT_NS);
        ulna_session_run(session, NULL);
        fill_inputs(session, bytes, size);
        ulna_session_run(session, NULL);
    }
    ulna_session_release(session);
    ulna_model_release(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    ulna_runtime_options options = {.size = sizeof options, .limits = &limits};
    ulna_load_options loading = {.size = sizeof loading};
    uint8_t *copy = malloc(size + 1);
    if (!copy || ulna_runtime_create(&options, &loading.runtime, NULL) != ULNA_OK)
        abort();
    mend_checksum(memcpy(copy, bytes, size), size);

    ulna_graph *graph = NULL;
    ulna_error error = {0};
    if (ulna_graph_load_memory(copy, size, &loading, &graph, &error) == ULNA_OK) {
        ulna_graph_write(graph, NULL, discard, NULL, NULL);
        run(graph, bytes, size);
    } else if (!error.message[0]) {
        abort();
    }
    ulna_graph_release(graph);
    ulna_runtime_release(loading.runtime);
    free(copy);
    return 0;
}
