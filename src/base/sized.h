/* Reading the user's structs, which may be those of an older or a newer release. */
#ifndef ULNA_BASE_SIZED_H
#define ULNA_BASE_SIZED_H

#include "base/status.h"

/* Copies a user's struct, which begins with its size and may be NULL, over a zeroed `full` one.
 * Fails if it sets fields that this release does not know. */
ulna_status ulna_read_sized(void *full, size_t full_size, const void *given, const char *type_name,
                            ulna_error *error);
#define ULNA_READ_SIZED(type, full, given, error)                                                  \
    ulna_read_sized((type *){full}, sizeof(type), given, #type, error)

#endif
