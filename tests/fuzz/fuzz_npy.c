/* The program's reader of .npy files. */
#include <stdlib.h>
#include <string.h>

#include "files/npy.h"
#include "support/fail.h"
#include "support/value.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    file_contents file = {"input.npy", memcpy(allocate(size + 1, 1), bytes, size), size};
    ulna_value value;
    ulna_error error;
    if (npy_recognize(&file) && npy_decode(&file, &value, &error))
        value_free(&value);
    free(file.bytes);
    return 0;
}
