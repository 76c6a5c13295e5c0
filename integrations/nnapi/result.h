/* Result codes, and the messages that go with them. */
#ifndef ULNA_INTEGRATIONS_NNAPI_RESULT_H
#define ULNA_INTEGRATIONS_NNAPI_RESULT_H

#include "base/status.h"
#include "nnapi/NeuralNetworks.h"

#define NN_OK ANEURALNETWORKS_NO_ERROR

/* Writes a line to standard error, in place of Android's log, unless ULNA_NNAPI_LOG is 0. */
void nn_log(const char *format, ...) ULNA_PRINTF(1);
/* Logs the cause, and gives the code that is named without its prefix. */
#define nn_fail(code, ...) (nn_log(__VA_ARGS__), ANEURALNETWORKS_##code)
#define nn_out_of_memory() nn_fail(OUT_OF_MEMORY, "out of memory")
/* The same for a status of Ulna's. `otherwise` stands for those that have no code of their own. */
int nn_result_of(ulna_status status, const ulna_error *error, int otherwise);

/* These return from the calling function on failure. */
#define NN_TRY(call)                                                                               \
    do {                                                                                           \
        int tried = (call);                                                                        \
        if (tried != NN_OK)                                                                        \
            return tried;                                                                          \
    } while (0)
#define NN_REQUIRE(pointers_are_given)                                                             \
    do {                                                                                           \
        if (!(pointers_are_given))                                                                 \
            return nn_fail(UNEXPECTED_NULL, "%s was given NULL", __func__);                        \
    } while (0)

#endif
