/* The built-in back ends. */
#ifndef ULNA_BACKENDS_BACKENDS_H
#define ULNA_BACKENDS_BACKENDS_H

#include <ulna/backend.h>

#include "base/status.h"

extern const ulna_backend ulna_backend_cpu;
extern const ulna_backend ulna_backend_reference;
extern const ulna_backend ulna_backend_tosa;

static inline ulna_status ulna_refuse_handles(const ulna_backend_config *config,
                                              ulna_error *error) {
    if (config->handle_count == 0)
        return ULNA_OK;
    return ulna_fail(error, ULNA_ERROR_ARGUMENT, "unknown handle '%s'; there are none",
                     config->handles[0].key);
}

#endif
