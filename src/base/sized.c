#include "base/sized.h"

#include <string.h>

enum {
    LARGEST_STRUCT = 4096 /* a larger size must be one that was left uninitialized */
};

ulna_status ulna_read_sized(void *full, size_t full_size, const void *given, const char *type_name,
                            ulna_error *error) {
    memset(full, 0, full_size);
    if (!given)
        return ULNA_OK;
    size_t size = *(const size_t *)given;
    if (size < sizeof size || size > LARGEST_STRUCT)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "%s.size is %zu; set it to sizeof(%s)",
                         type_name, size, type_name);
    for (size_t i = full_size; i < size; i++)
        if (((const uint8_t *)given)[i] != 0)
            return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                             "%s sets a field that this release of Ulna does not know", type_name);
    memcpy(full, given, size < full_size ? size : full_size);
    return ULNA_OK;
}
