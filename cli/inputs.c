#include "inputs.h"

#include "describe.h"
#include "files/npy.h"
#include "files/picture.h"
#include "text.h"
#include "value.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Names and paths may both hold '='. This finds the one after which a file is named. */
static const char *find_separator(const char *word) {
    if (access(word, F_OK) == 0)
        return NULL;
    for (const char *equals = strchr(word, '='); equals; equals = strchr(equals + 1, '='))
        if (access(equals + 1, F_OK) == 0)
            return equals;
    return strchr(word, '=');
}

static void bind_by_name(const ulna_session *session, const char *word, const char *equals,
                         const char **paths) {
    char *name = text_format("%.*s", (int)(equals - word), word);
    ulna_error error;
    size_t index = 0;
    require(ulna_session_find_input(session, name, &index, &error), &error);
    if (paths[index])
        fail("the input '%s' is given twice", name);
    paths[index] = equals + 1;
    free(name);
}

/* The file for each input, or NULL. Unnamed files go to the inputs that no name has taken. */
static const char **bind_files(const ulna_session *session, const word_list *words) {
    size_t count = ulna_session_input_count(session);
    if (words->count > count)
        fail("the model has %zu input%s, but -i gives %zu", count, count == 1 ? "" : "s",
             words->count);
    const char **paths = allocate(count, sizeof(char *));
    for (size_t i = 0; i < words->count; i++) {
        const char *equals = find_separator(words->items[i]);
        if (equals)
            bind_by_name(session, words->items[i], equals, paths);
    }
    size_t next = 0;
    for (size_t i = 0; i < words->count; i++) {
        if (find_separator(words->items[i]))
            continue;
        while (next < count && paths[next])
            next++;
        if (next < count)
            paths[next] = words->items[i];
    }
    return paths;
}

static void refuse_missing(const ulna_session *session, const char *const *paths) {
    char *missing = NULL;
    for (size_t i = 0; i < ulna_session_input_count(session); i++) {
        const ulna_value *input = ulna_session_input(session, i);
        if (!paths[i])
            text_append(&missing, "%s'%s' (%s)", missing ? ", " : "", input->name,
                        describe_tensor(input->type, ulna_session_declared_shape(session, i)).text);
    }
    if (missing)
        fail("no input is given for %s; add -i [NAME=]FILE", missing);
}

static bool shape_fits(const ulna_shape *shape, const ulna_shape *declared) {
    for (int32_t axis = 0; axis < declared->rank; axis++)
        if (declared->dims[axis] != ULNA_UNKNOWN && declared->dims[axis] != shape->dims[axis])
            return false;
    return declared->rank == ULNA_UNKNOWN || declared->rank == shape->rank;
}

/* float64 is what NumPy makes unless it is told otherwise, so it serves any float input. */
static ulna_value to_input_type(const ulna_value *array, const ulna_value *input,
                                const char *path) {
    ulna_type wanted = npy_type_for(input->type);
    if (array->type != wanted && !(array->type == ULNA_FLOAT64 && type_is_float(wanted)))
        fail("%s has the type %s, but the input '%s' takes %s%s%s", path,
             ulna_type_name(array->type), input->name, ulna_type_name(wanted),
             input->quant.count ? ", quantised with " : "", describe_quant(&input->quant).text);
    ulna_value converted = value_convert(array, input->type);
    int64_t count = type_is_float(wanted) ? 0 : ulna_shape_count(&array->shape);
    for (int64_t i = 0; i < count; i++)
        if (ulna_value_get(&converted, i) != ulna_value_get(array, i))
            fail("%s holds %g, which the input '%s' of type %s cannot", path,
                 ulna_value_get(array, i), input->name, ulna_type_name(input->type));
    return converted;
}

static ulna_value decode_array(const file_contents *file, const ulna_value *input,
                               const ulna_shape *declared) {
    ulna_value array = npy_decode(file);
    if (!shape_fits(&array.shape, declared))
        fail("%s has the shape %s, but the input '%s' takes %s%s", file->path,
             describe_shape(&array.shape).text, input->name, describe_shape(declared).text,
             array.shape.rank == declared->rank ? "; --shape declares another" : "");
    if (array.type == input->type)
        return array;
    ulna_value converted = to_input_type(&array, input, file->path);
    value_free(&array);
    return converted;
}

static ulna_value read_input(const char *path, const ulna_value *input, const ulna_shape *declared,
                             const picture_options *picture) {
    file_contents file = file_read(path);
    ulna_value value;
    if (npy_recognise(&file))
        value = decode_array(&file, input, declared);
    else if (picture_recognise(&file))
        value = picture_decode(&file, input, declared, picture);
    else if (file_starts_with(&file, "PK"))
        fail("%s is an archive such as .npz; give each array as a .npy file", path);
    else
        fail("%s is neither a .npy file nor a JPEG, PNG or BMP picture", path);
    free(file.bytes);
    return value;
}

/* Floats lie in -1..1 and 8-bit or quantised numbers anywhere. Other integers are often indices
 * or sizes, for which 1 is the safest guess. */
static ulna_value seeded_input(const ulna_value *input, size_t index) {
    unsigned short state[3] = {1, 2, (unsigned short)index};
    ulna_value value = value_create(input->type, &input->shape);
    size_t bits = ulna_type_bits(input->type);
    int64_t count = ulna_shape_count(&input->shape);
    if (type_is_float(input->type)) {
        for (int64_t i = 0; i < count; i++)
            ulna_value_set(&value, i, 2 * erand48(state) - 1);
    } else if (input->type != ULNA_BOOL && (bits <= CHAR_BIT || input->quant.count > 0)) {
        for (size_t i = 0; i < value.size; i++)
            ((uint8_t *)value.data)[i] = (uint8_t)nrand48(state);
    } else if (input->type != ULNA_COMPLEX64) {
        for (int64_t i = 0; i < count; i++)
            ulna_value_set(&value, i, 1);
    }
    return value;
}

input_set inputs_read(const ulna_session *session, const cli_options *options,
                      missing_inputs missing) {
    const char **paths = bind_files(session, &options->inputs);
    if (missing == REFUSE_MISSING)
        refuse_missing(session, paths);
    input_set inputs = {.count = ulna_session_input_count(session)};
    inputs.values = allocate(inputs.count, sizeof(ulna_value));
    for (size_t i = 0; i < inputs.count; i++) {
        const ulna_value *input = ulna_session_input(session, i);
        const ulna_shape *declared = ulna_session_declared_shape(session, i);
        inputs.values[i] = paths[i] ? read_input(paths[i], input, declared, &options->picture)
                                    : seeded_input(input, i);
    }
    free(paths);
    return inputs;
}

void inputs_apply(const input_set *inputs, ulna_session *session) {
    ulna_error error;
    for (size_t i = 0; i < inputs->count; i++) {
        const ulna_value *value = &inputs->values[i];
        require(ulna_session_resize_input(session, i, &value->shape, &error), &error);
        require(ulna_session_set_input(session, i, value->data, value->size, &error), &error);
    }
}

void inputs_free(input_set *inputs) {
    for (size_t i = 0; i < inputs->count; i++)
        value_free(&inputs->values[i]);
    free(inputs->values);
}
