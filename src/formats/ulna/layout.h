/* Ulna's own file: a header, a description of the graphs, and the weights.
 * docs/saved-models.md defines it. */
#ifndef ULNA_FORMATS_ULNA_LAYOUT_H
#define ULNA_FORMATS_ULNA_LAYOUT_H

#include "base/crc32.h"
#include "formats/format.h"

#define ULNA_FILE_MAGIC "\211ULNA\r\n\32"

enum {
    ULNA_FILE_VERSION = 1,
    /* The alignment of the weights, and of each tensor among them. A smaller tensor is stored in
     * the description. */
    ULNA_FILE_ALIGNMENT = 64,
};

typedef struct ulna_file_header {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* of the rest of the header, and the description */
    uint64_t description_size;
    uint64_t weights_size;
} ulna_file_header;

_Static_assert(sizeof(ulna_file_header) == 32, "the header has no padding");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored as they lie");

static inline uint64_t ulna_file_align(uint64_t offset) {
    return (offset + ULNA_FILE_ALIGNMENT - 1) / ULNA_FILE_ALIGNMENT * ULNA_FILE_ALIGNMENT;
}

static inline uint32_t ulna_file_checksum(const ulna_file_header *header, const void *description) {
    const uint64_t sizes[] = {header->description_size, header->weights_size};
    uint32_t crc = ulna_crc32(0, sizes, sizeof sizes);
    return ulna_crc32(crc, description, (size_t)header->description_size);
}

/* write.c */
ulna_status ulna_file_save(const ulna_graph *graph, ulna_sink_fn *write, void *user,
                           ulna_error *error);

#endif
