#include "formats/archive.h"

#include <string.h>

#include "formats/wire/inflate.h"

/* An archive is its members, a directory with an entry for each, and an end record. Its offsets may
 * count from anywhere, since it may once have lain elsewhere in a file. */
enum {
    END_SIGNATURE = 0x06054b50,
    END_DIRECTORY_SIZE = 12,
    END_DIRECTORY_OFFSET = 16,
    END_SIZE = 22,

    ENTRY_SIGNATURE = 0x02014b50,
    ENTRY_METHOD = 10,
    ENTRY_PACKED_SIZE = 20,
    ENTRY_UNPACKED_SIZE = 24,
    ENTRY_LENGTHS = 28, /* of the name, extra field and comment that follow the entry */
    ENTRY_MEMBER_OFFSET = 42,
    ENTRY_SIZE = 46,

    MEMBER_LENGTHS = 26, /* of the name and extra field that come before the data */
    MEMBER_SIZE = 30,

    STORED = 0,
    DEFLATED = 8,
    MOST_UNPACKED = 1 << 26, /* for all members; far above any labels or vocabulary */
};

static uint32_t word_at(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The sum of so many 16-bit fields. */
static size_t lengths_at(const uint8_t *bytes, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += bytes[2 * i] + 256U * bytes[2 * i + 1];
    return total;
}

size_t ulna_archive_start(const uint8_t *bytes, size_t size) {
    if (size < END_SIZE || word_at(bytes + size - END_SIZE) != END_SIGNATURE)
        return size;
    const size_t end = size - END_SIZE, length = word_at(bytes + end + END_DIRECTORY_SIZE);
    if (length < ENTRY_SIZE || length > end || word_at(bytes + end - length) != ENTRY_SIGNATURE)
        return size;
    const size_t directory = end - length;
    const uint32_t members_size = word_at(bytes + end + END_DIRECTORY_OFFSET) -
                                  word_at(bytes + directory + ENTRY_MEMBER_OFFSET);
    return members_size <= directory ? directory - members_size : size;
}

typedef struct archive {
    const uint8_t *bytes;
    size_t directory, end;
    uint32_t origin; /* the offset that it gives its own start */
    size_t room;     /* that is left for members, both packed and unpacked */
} archive;

static ulna_status unpack(archive *a, const uint8_t *entry, ulna_arena *arena, ulna_metadata *file,
                          ulna_error *error) {
    const uint64_t header = word_at(entry + ENTRY_MEMBER_OFFSET) - a->origin;
    const size_t packed = word_at(entry + ENTRY_PACKED_SIZE),
                 method = lengths_at(entry + ENTRY_METHOD, 1);
    file->size = word_at(entry + ENTRY_UNPACKED_SIZE);
    file->name = ulna_arena_text(arena, (const char *)entry + ENTRY_SIZE,
                                 lengths_at(entry + ENTRY_LENGTHS, 1));
    if (file->size > a->room || packed > a->room)
        return ulna_fail(error, ULNA_ERROR_LIMIT, "the model's archive holds more than %d bytes",
                         MOST_UNPACKED);
    a->room -= packed > file->size ? packed : file->size;
    uint8_t *bytes = ulna_arena_allocate(arena, file->size + 1, 1);
    if (!file->name || !bytes)
        return ulna_out_of_memory(error);
    file->data = bytes;
    const uint64_t start =
        header + MEMBER_SIZE > a->directory
            ? a->end
            : header + MEMBER_SIZE + lengths_at(a->bytes + header + MEMBER_LENGTHS, 2);
    const bool is_inside = start + packed <= a->directory;
    if (is_inside && method == STORED && packed == file->size)
        memcpy(bytes, a->bytes + start, packed);
    else if (!is_inside || method != DEFLATED ||
             !ulna_inflate(a->bytes + start, packed, bytes, file->size))
        return ulna_fail(error, ULNA_ERROR_INVALID,
                         "'%s' in the model's archive is damaged, or neither stored nor deflated",
                         file->name);
    return ULNA_OK;
}

ulna_status ulna_graph_unpack_files(ulna_graph *graph, const ulna_metadata **files, size_t *count,
                                    ulna_error *error) {
    if (!graph || !files || !count)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the graph or a result is NULL");
    *files = NULL;
    *count = 0;
    const ulna_metadata *zip = ulna_find_metadata(graph->module, ULNA_METADATA_ARCHIVE);
    if (!zip || zip->size == 0 || ulna_archive_start(zip->data, zip->size) != 0)
        return ULNA_OK;
    archive a = {zip->data, .end = zip->size - END_SIZE, .room = MOST_UNPACKED};
    a.directory = a.end - word_at(a.bytes + a.end + END_DIRECTORY_SIZE);
    a.origin = word_at(a.bytes + a.directory + ENTRY_MEMBER_OFFSET);
    ulna_arena *arena = &graph->module->arena;
    ulna_metadata *list = NULL;
    size_t length = 0;
    for (size_t entry = a.directory, next; entry + ENTRY_SIZE <= a.end; entry = next) {
        next = entry + ENTRY_SIZE + lengths_at(a.bytes + entry + ENTRY_LENGTHS, 3);
        if (next > a.end || word_at(a.bytes + entry) != ENTRY_SIGNATURE)
            return ulna_fail(error, ULNA_ERROR_INVALID, "the model's archive is damaged");
        ulna_metadata file;
        ULNA_TRY(unpack(&a, a.bytes + entry, arena, &file, error));
        if (!ULNA_APPEND(arena, list, length, file))
            return ulna_out_of_memory(error);
    }
    *files = list;
    *count = length;
    return ULNA_OK;
}
