#include "formats/trailer.h"

#include <string.h>

#include "base/numbers.h"
#include "formats/archive.h"

/* A record is a name, a value, and this. */
typedef struct record_tail {
    uint64_t value_size;
    uint32_t name_size;
    char magic[4];
} record_tail;

#define RECORD_MAGIC "META"

/* A record that is only read, for files that hold it: an input's name, and then this. */
typedef struct normalization_tail {
    struct {
        uint32_t count;
        float numbers[3];
    } mean, deviation;
    uint32_t name_size;
    char magic[4];
} normalization_tail;

#define NORMALIZATION_MAGIC "NORM"

/* Drops so many bytes from the end of `rest`, and gives them. The data is NULL if there are fewer.
 */
static ulna_span take_last(ulna_span *rest, uint64_t size) {
    if (size > rest->size)
        return (ulna_span){0};
    rest->size -= (size_t)size;
    return (ulna_span){(const uint8_t *)rest->data + rest->size, (size_t)size};
}

/* Takes a tail, if `rest` ends in its magic. */
static bool take_tail(ulna_span *rest, const char *magic, void *tail, size_t size) {
    const size_t length = strlen(magic);
    if (rest->size < size ||
        memcmp((const char *)rest->data + rest->size - length, magic, length) != 0)
        return false;
    memcpy(tail, take_last(rest, size).data, size);
    return true;
}

static ulna_span floats_of(const float *numbers, uint32_t count) {
    return (ulna_span){numbers, (size_t)ulna_min(count, 3) * sizeof(float)};
}

static ulna_status read_records(ulna_span rest, ulna_module *module, ulna_error *error) {
    for (record_tail tail; take_tail(&rest, RECORD_MAGIC, &tail, sizeof tail);) {
        const ulna_span value = take_last(&rest, tail.value_size);
        const ulna_span name = take_last(&rest, tail.name_size);
        if (!value.data || !name.data)
            return ULNA_OK;
        ULNA_TRY(ulna_add_metadata(module, "", name, value, error));
    }
    for (normalization_tail tail; take_tail(&rest, NORMALIZATION_MAGIC, &tail, sizeof tail);) {
        const ulna_span name = take_last(&rest, tail.name_size);
        if (!name.data)
            return ULNA_OK;
        ULNA_TRY(ulna_add_metadata(module, ULNA_METADATA_MEAN, name,
                                   floats_of(tail.mean.numbers, tail.mean.count), error));
        ULNA_TRY(ulna_add_metadata(module, ULNA_METADATA_DEVIATION, name,
                                   floats_of(tail.deviation.numbers, tail.deviation.count), error));
    }
    return ULNA_OK;
}

ulna_status ulna_read_trailer(const ulna_storage *file, ulna_module *module, ulna_error *error) {
    ulna_span rest = {file->bytes, file->size};
    const ulna_span archive =
        take_last(&rest, file->size - ulna_archive_start(file->bytes, file->size));
    ULNA_TRY(read_records(rest, module, error));
    return archive.size == 0
               ? ULNA_OK
               : ulna_add_metadata(module, ULNA_METADATA_ARCHIVE, (ulna_span){0}, archive, error);
}

static bool is_archive(const ulna_metadata *entry) {
    return strcmp(entry->name, ULNA_METADATA_ARCHIVE) == 0 && entry->size > 0 &&
           ulna_archive_start(entry->data, entry->size) == 0;
}

static ulna_status write_record(const ulna_metadata *entry, ulna_sink_fn *write, void *user,
                                ulna_error *error) {
    record_tail tail = {.value_size = entry->size, .name_size = (uint32_t)strlen(entry->name)};
    memcpy(tail.magic, RECORD_MAGIC, sizeof tail.magic);
    ULNA_TRY(write(user, entry->name, tail.name_size, error));
    ULNA_TRY(write(user, entry->data, entry->size, error));
    return write(user, &tail, sizeof tail, error);
}

/* The records are written last first, so that they are read in order. */
ulna_status ulna_write_trailer(const ulna_module *module, ulna_sink_fn *write, void *user,
                               ulna_error *error) {
    const ulna_metadata *archive = NULL;
    for (size_t i = module->metadata_count; i-- > 0;) {
        const ulna_metadata *entry = &module->metadata[i]->contents;
        if (!archive && is_archive(entry))
            archive = entry;
        else
            ULNA_TRY(write_record(entry, write, user, error));
    }
    return archive ? write(user, archive->data, archive->size, error) : ULNA_OK;
}
