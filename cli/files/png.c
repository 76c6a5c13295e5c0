/* After a signature, a file is a row of chunks: a size, a name, the contents and a checksum. */
#include "files/png.h"

#include "support/fail.h"

#include <limits.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIGNATURE_SIZE = 8,
    CHUNK_HEADER = 8,
    CHECKSUM_SIZE = 4,
    ZLIB_HEADER = 2,
    LARGEST_DEFLATE_RATIO = 1032, /* two bits can stand for 258 bytes */
};

bool png_recognize(const file_contents *file) {
    return file_starts_with(file, "\x89PNG");
}

static size_t chunk_size(const file_contents *file, size_t contents) {
    return (size_t)file_ordered_number(file, contents - CHUNK_HEADER, 4, true);
}

/* The contents of the first whole chunk of a name whose header is at or after `at`, or 0. */
static size_t find_chunk_from(const file_contents *file, size_t at, const char *name) {
    for (at += CHUNK_HEADER; at <= file->size && chunk_size(file, at) <= file->size - at;) {
        if (memcmp(file->bytes + at - 4, name, 4) == 0)
            return at;
        at += chunk_size(file, at) + CHECKSUM_SIZE + CHUNK_HEADER;
    }
    return 0;
}

size_t png_find_chunk(const file_contents *file, const char *name) {
    return find_chunk_from(file, SIGNATURE_SIZE, name);
}

bool png_inflates_beyond(const file_contents *file, size_t size) {
    if (size / LARGEST_DEFLATE_RATIO >= file->size || size > INT_MAX || file->size > INT_MAX)
        return false; /* the decoder refuses more than 2 GiB by itself */
    char *packed = allocate(file->size, 1), *unpacked = allocate(size, 1);
    size_t length = 0;
    for (size_t at = png_find_chunk(file, "IDAT"); at;
         at = find_chunk_from(file, at + chunk_size(file, at) + CHECKSUM_SIZE, "IDAT")) {
        memcpy(packed + length, file->bytes + at, chunk_size(file, at));
        length += chunk_size(file, at);
    }
    int start = png_find_chunk(file, "CgBI") ? 0 : ZLIB_HEADER; /* Apple's files have none */
    bool overflows = stbi_zlib_decode_noheader_buffer(unpacked, (int)size, packed + start,
                                                      (int)file->size - start) < 0 &&
                     stbi_failure_reason() &&
                     strcmp(stbi_failure_reason(), "output buffer limit") == 0;
    free(unpacked);
    free(packed);
    return overflows;
}
