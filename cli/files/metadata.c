/* A TFLite file holds its metadata as a second FlatBuffer, in one of its buffers. A converted model
 * has instead a record for each input, just before the archive of labels or the end of the file. */
#include "files/metadata.h"

#include "files/archive.h"
#include "support/fail.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The slots of fields in TFLite's schema, and then in that of its metadata. */
enum {
    MODEL_SUBGRAPHS = 2,
    MODEL_BUFFERS = 4,
    MODEL_METADATA = 6,
    ENTRY_NAME = 0,
    ENTRY_BUFFER = 1,
    BUFFER_DATA = 0,
    SUBGRAPH_TENSORS = 0,
    SUBGRAPH_INPUTS = 1,
    TENSOR_NAME = 3,

    METADATA_SUBGRAPHS = 3,
    METADATA_INPUTS = 2,
    INPUT_PROCESS_UNITS = 4,
    UNIT_KIND = 0,
    UNIT_OPTIONS = 1,
    OPTIONS_MEAN = 0,
    OPTIONS_DEVIATION = 1,
};

enum {
    NORMALIZATION_OPTIONS = 1, /* a unit's kind */
    WORD_SIZE = 4,             /* the bytes of an offset, a count or a float */
    CHANNELS = 3,
};

/* A record is an input's name, and then a tail of little-endian 32-bit fields. */
#define RECORD_MAGIC "NORM"
enum {
    TAIL_MEAN = 0, /* a count, and room for three floats */
    TAIL_DEVIATION = 16,
    TAIL_NAME_LENGTH = 32,
    TAIL_MAGIC = 36,
    TAIL_SIZE = 40,
};

/* Below, a place is an offset in the file, and 0 stands for what is absent or out of bounds. */

static size_t number_at(const file_contents *file, size_t place, size_t width) {
    return place ? (size_t)file_number(file, place, width) : 0;
}

static size_t follow(const file_contents *file, size_t place) {
    size_t distance = number_at(file, place, WORD_SIZE);
    return distance && distance < file->size - place ? place + distance : 0;
}

static size_t field(const file_contents *file, size_t table, size_t slot) {
    int64_t layout = (int64_t)table - (int32_t)number_at(file, table, WORD_SIZE);
    size_t entry = WORD_SIZE + 2 * slot;
    if (layout <= 0 || entry >= number_at(file, (size_t)layout, 2))
        return 0;
    size_t distance = number_at(file, (size_t)layout + entry, 2);
    return distance ? table + distance : 0;
}

static size_t child(const file_contents *file, size_t table, size_t slot) {
    return follow(file, field(file, table, slot));
}

/* The length of a vector of 32-bit elements. */
static size_t length_of(const file_contents *file, size_t vector) {
    size_t length = number_at(file, vector, WORD_SIZE);
    return length < (file->size - vector) / WORD_SIZE ? length : 0;
}

static size_t element(const file_contents *file, size_t vector, size_t index) {
    return index < length_of(file, vector) ? vector + WORD_SIZE + index * WORD_SIZE : 0;
}

static size_t table_at(const file_contents *file, size_t vector, size_t index) {
    return follow(file, element(file, vector, index));
}

static bool holds(const file_contents *file, size_t place, const char *text) {
    return place <= file->size && strlen(text) <= file->size - place &&
           memcmp(file->bytes + place, text, strlen(text)) == 0;
}

static bool is_string(const file_contents *file, size_t string, const char *text) {
    return number_at(file, string, WORD_SIZE) == strlen(text) &&
           holds(file, string + WORD_SIZE, text);
}

static number_list read_floats(const file_contents *file, size_t vector) {
    number_list list = {.count = length_of(file, vector)};
    for (size_t i = 0; i < list.count && i < CHANNELS; i++) {
        union {
            uint32_t bits;
            float real;
        } number = {(uint32_t)number_at(file, element(file, vector, i), WORD_SIZE)};
        list.items[i] = number.real;
    }
    return list;
}

static size_t find_metadata(const file_contents *file, size_t model) {
    size_t entries = child(file, model, MODEL_METADATA);
    for (size_t i = 0; i < length_of(file, entries); i++) {
        size_t entry = table_at(file, entries, i);
        if (!is_string(file, child(file, entry, ENTRY_NAME), "TFLITE_METADATA"))
            continue;
        size_t index = number_at(file, field(file, entry, ENTRY_BUFFER), WORD_SIZE);
        size_t buffer = table_at(file, child(file, model, MODEL_BUFFERS), index);
        size_t data = child(file, buffer, BUFFER_DATA);
        return data ? follow(file, data + WORD_SIZE) : 0;
    }
    return 0;
}

/* The metadata lists the inputs in the order of the main graph's. */
static size_t find_input_metadata(const file_contents *file, const char *name) {
    size_t model = (size_t)file_number(file, 0, WORD_SIZE);
    size_t graph = table_at(file, child(file, model, MODEL_SUBGRAPHS), 0);
    size_t tensors = child(file, graph, SUBGRAPH_TENSORS);
    size_t inputs = child(file, graph, SUBGRAPH_INPUTS);
    size_t about_graph =
        table_at(file, child(file, find_metadata(file, model), METADATA_SUBGRAPHS), 0);
    for (size_t i = 0; i < length_of(file, inputs); i++) {
        size_t tensor =
            table_at(file, tensors, number_at(file, element(file, inputs, i), WORD_SIZE));
        if (is_string(file, child(file, tensor, TENSOR_NAME), name))
            return table_at(file, child(file, about_graph, METADATA_INPUTS), i);
    }
    return 0;
}

static bool find_in_tflite(const file_contents *file, const char *name, normalization *found) {
    size_t units = child(file, find_input_metadata(file, name), INPUT_PROCESS_UNITS);
    for (size_t i = 0; i < length_of(file, units); i++) {
        size_t unit = table_at(file, units, i), options = child(file, unit, UNIT_OPTIONS);
        if (number_at(file, field(file, unit, UNIT_KIND), 1) != NORMALIZATION_OPTIONS)
            continue;
        *found = (normalization){read_floats(file, child(file, options, OPTIONS_MEAN)),
                                 read_floats(file, child(file, options, OPTIONS_DEVIATION))};
        return true;
    }
    return false;
}

static bool find_in_records(const file_contents *file, const char *name, normalization *found) {
    for (size_t end = archive_start(file); end > TAIL_SIZE;) {
        size_t tail = end - TAIL_SIZE, length = number_at(file, tail + TAIL_NAME_LENGTH, WORD_SIZE);
        if (!holds(file, tail + TAIL_MAGIC, RECORD_MAGIC) || length > tail)
            return false;
        end = tail - length;
        if (length != strlen(name) || !holds(file, end, name))
            continue;
        *found = (normalization){read_floats(file, tail + TAIL_MEAN),
                                 read_floats(file, tail + TAIL_DEVIATION)};
        return true;
    }
    return false;
}

static bool is_valid(const number_list *list, double above) {
    bool are_in_range = list->count == 1 || list->count == CHANNELS;
    for (size_t i = 0; are_in_range && i < list->count; i++)
        are_in_range = isfinite(list->items[i]) && list->items[i] > above;
    return are_in_range;
}

bool metadata_find(const char *path, const char *input_name, normalization *found) {
    file_contents file;
    if (!file_map(path, &file))
        return false;
    bool is_stated = holds(&file, WORD_SIZE, "TFL3") ? find_in_tflite(&file, input_name, found)
                                                     : find_in_records(&file, input_name, found);
    file_unmap(&file);
    if (!is_stated || (is_valid(&found->mean, -INFINITY) && is_valid(&found->deviation, 0)))
        return is_stated;
    note_once("the mean and deviation in the metadata of '%s' do not suit a picture", input_name);
    return false;
}

static char *extend(file_contents *appendix, size_t size) {
    char *bytes = realloc(appendix->bytes, appendix->size + size + 1);
    if (!bytes)
        fail_memory();
    *appendix = (file_contents){appendix->path, bytes, appendix->size + size};
    return memset(bytes + appendix->size - size, 0, size + 1);
}

static void write_word(char *bytes, uint32_t word) {
    for (size_t i = 0; i < WORD_SIZE; i++)
        bytes[i] = (char)(word >> 8 * i);
}

static void write_floats(char *bytes, const number_list *list) {
    write_word(bytes, (uint32_t)list->count);
    for (size_t i = 0; i < list->count; i++) {
        union {
            float real;
            uint32_t bits;
        } number = {(float)list->items[i]};
        write_word(bytes + WORD_SIZE + i * WORD_SIZE, number.bits);
    }
}

static void add_record(file_contents *appendix, const char *name, const normalization *stated) {
    char *tail = stpcpy(extend(appendix, strlen(name) + TAIL_SIZE), name);
    write_floats(tail + TAIL_MEAN, &stated->mean);
    write_floats(tail + TAIL_DEVIATION, &stated->deviation);
    write_word(tail + TAIL_NAME_LENGTH, (uint32_t)strlen(name));
    stpcpy(tail + TAIL_MAGIC, RECORD_MAGIC);
}

file_contents metadata_appendix(const char *path, const ulna_graph *graph) {
    file_contents file, appendix = {.path = path};
    for (size_t i = 0; i < ulna_graph_input_count(graph); i++) {
        const char *name = ulna_graph_input(graph, i)->name;
        normalization stated;
        if (metadata_find(path, name, &stated))
            add_record(&appendix, name, &stated);
    }
    if (!file_map(path, &file))
        return appendix;
    size_t start = archive_start(&file);
    memcpy(extend(&appendix, file.size - start), file.bytes + start, file.size - start);
    file_unmap(&file);
    return appendix;
}
