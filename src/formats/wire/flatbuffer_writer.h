/* Writing a FlatBuffer from its root down.
 *
 * A table or vector is added for a "link": the place of the reference that is to lead to it. The
 * root's link is 0. No call can fail; a writer checks `status` once, at its end.
 */
#ifndef ULNA_FORMATS_WIRE_FLATBUFFER_WRITER_H
#define ULNA_FORMATS_WIRE_FLATBUFFER_WRITER_H

#include "base/status.h"

typedef struct ulna_fb_writer {
    uint8_t *bytes; /* for the caller to free() */
    size_t size, capacity;
    ulna_status status; /* ULNA_ERROR_MEMORY, or ULNA_ERROR_LIMIT past 2 GiB */
} ulna_fb_writer;

#define ULNA_FB_ABSENT INT64_MIN
#define ULNA_FB_LINK 0 /* a field that a later call fills */

ulna_fb_writer ulna_fb_begin(const char *identifier);

/* These give the place of the first field or element. */

/* Its fields, by slot, are scalars of up to 4 bytes, or one of the two above. */
size_t ulna_fb_add_table(ulna_fb_writer *w, size_t link, const int64_t *fields, size_t count);
#define ULNA_FB_TABLE(w, link, ...)                                                                \
    ulna_fb_add_table(w, link, (const int64_t[]){__VA_ARGS__},                                     \
                      sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
/* Its elements are aligned to 8 bytes. Without `data` they are zeros. */
size_t ulna_fb_add_vector(ulna_fb_writer *w, size_t link, const void *data, size_t count,
                          size_t width);
size_t ulna_fb_add_links(ulna_fb_writer *w, size_t link, size_t count);
void ulna_fb_add_string(ulna_fb_writer *w, size_t link, const char *text);

/* The link in a table's slot, or at an index of a vector of links. */
static inline size_t ulna_fb_link(size_t first, size_t index) {
    return first + index * sizeof(uint32_t);
}

#endif
