#include "nnapi/result.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/print.h"

void nn_log(const char *format, ...) {
    const char *wish = getenv("ULNA_NNAPI_LOG");
    if (wish && strcmp(wish, "0") == 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    ulna_print_line(format, arguments);
    va_end(arguments);
}

int nn_result_of(ulna_status status, const ulna_error *error, int otherwise) {
    if (status == ULNA_OK)
        return NN_OK;
    nn_log("%s", error->message);
    switch (status) {
    case ULNA_ERROR_MEMORY:
        return ANEURALNETWORKS_OUT_OF_MEMORY;
    case ULNA_ERROR_LIMIT:
        return ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT;
    case ULNA_ERROR_DEADLINE:
        return ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT;
    default:
        return otherwise;
    }
}
