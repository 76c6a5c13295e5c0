#include "inputs/inputs.h"

#include "files/bitmap.h"
#include "files/folder.h"
#include "files/foreign.h"
#include "files/npy.h"
#include "files/wav.h"
#include "inputs/readers.h"
#include "support/describe.h"
#include "support/text.h"
#include "support/timeout.h"
#include "support/value.h"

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

const char **inputs_bind(const ulna_session *session, const argument_list *words) {
    size_t count = ulna_session_input_count(session);
    if (words->count > count)
        fail("the model has %zu input%s, but -i gives %zu", count, plural(count), words->count);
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
            text_add_item(
                &missing, "'%s' (%s)", input->name,
                describe_tensor(input->type, ulna_session_declared_shape(session, i)).text);
    }
    if (missing)
        fail("no input is given for %s; add -i [NAME=]FILE", missing);
}

/* Raw bytes can start with anything, so the name counts first. */
static input_reader *choose_reader(const file_contents *file) {
    if (file_has_extension(file->path, ".raw.bin"))
        return read_raw;
    if (npy_recognize(file))
        return read_npy;
    if (file_has_extension(file->path, ".txt.csv.tsv.json"))
        return read_text;
    if (bitmap_recognize(file))
        return read_picture;
    return wav_recognize(file) ? read_sound : NULL;
}

static bool refuse_kind(const file_contents *file, ulna_error *error) {
    const char *description = foreign_describe(file);
    if (description)
        return REFUSE(error, "%s is %s", file->path, description);
    return REFUSE(error,
                  "%s is not a .npy file, a JPEG, PNG or BMP picture or WAV sound, nor is it "
                  "named as text (.txt, .csv) or raw bytes (.raw, .bin)",
                  file->path);
}

static bool decode(input_set *inputs, const ulna_session *session, size_t index,
                   const cli_options *options, const char *path, ulna_error *error) {
    file_contents file;
    if (!file_read(path, &options->limits, &file, error))
        return false;
    input_target target = {ulna_session_input(session, index),
                           ulna_session_declared_shape(session, index), options,
                           index == 0 ? &inputs->view : NULL};
    if (target.view)
        *target.view = (picture_view){0};
    input_reader *reader = choose_reader(&file);
    bool is_read =
        reader ? reader(&file, &target, &inputs->values[index], error) : refuse_kind(&file, error);
    inputs->has_picture |= reader == read_picture;
    free(file.bytes);
    return is_read;
}

static bool read_input(input_set *inputs, const ulna_session *session, size_t index,
                       const cli_options *options, const char *path, ulna_error *error) {
    timeout_watch(path);
    bool is_read = decode(inputs, session, index, options, path, error);
    timeout_unwatch();
    return is_read;
}

bool inputs_check_for_picture(bool has_picture, const cli_options *options, ulna_error *error) {
    set_message(error,
                "--range, --mean, --std, --bgr, --layout and --crop convert pictures, but no input "
                "is one");
    return has_picture || (!options_need_picture(options) && options->crop == 0);
}

/* Floats lie in -1..1 and 8-bit or quantized numbers anywhere. Other integers are often indices
 * or sizes, for which 1 is the safest guess. A decoder's position must begin at 0. */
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
    } else if (input->type != ULNA_COMPLEX64 && strcmp(input->name, "position") != 0) {
        for (int64_t i = 0; i < count; i++)
            ulna_value_set(&value, i, 1);
    }
    return value;
}

static void seed(input_set *inputs, const ulna_session *session, size_t index) {
    const ulna_value *input = ulna_session_input(session, index);
    const ulna_shape *declared = ulna_session_declared_shape(session, index);
    inputs->values[index] = seeded_input(input, index);
    inputs->is_shape_assumed[index] = ulna_shape_count(declared) == ULNA_UNKNOWN;
    if (inputs->is_shape_assumed[index])
        text_add_item(&inputs->assumptions, "%s for the input '%s' of %s",
                      describe_shape(&input->shape).text, input->name,
                      describe_shape(declared).text);
}

input_set inputs_read(const ulna_session *session, const cli_options *options,
                      input_policy policy) {
    const char **paths = inputs_bind(session, &options->inputs);
    if (policy == FILES_OR_FOLDER)
        refuse_missing(session, paths);
    input_set inputs = {.count = ulna_session_input_count(session)};
    inputs.values = allocate(inputs.count, sizeof(ulna_value));
    inputs.is_shape_assumed = allocate(inputs.count, sizeof(bool));
    ulna_error error;
    for (size_t i = 0; i < inputs.count; i++) {
        if (!paths[i]) {
            seed(&inputs, session, i);
        } else if (policy == FILES_OR_FOLDER && is_folder(paths[i])) {
            if (inputs.folder)
                fail("only one input can be a folder, not both %s and %s", inputs.folder, paths[i]);
            inputs.folder = paths[i];
            inputs.folder_input = i;
        } else if (!read_input(&inputs, session, i, options, paths[i], &error)) {
            fail("%s", error.message);
        }
    }
    if (!inputs.folder && options->inputs.count > 0 &&
        !inputs_check_for_picture(inputs.has_picture, options, &error))
        fail("%s", error.message);
    free(paths);
    return inputs;
}

static ulna_status feed_one(const ulna_value *value, ulna_session *session, size_t index,
                            ulna_error *error) {
    const ulna_status status = ulna_session_resize_input(session, index, &value->shape, error);
    return status == ULNA_OK
               ? ulna_session_set_input(session, index, value->data, value->size, error)
               : status;
}

bool inputs_read_into(ulna_session *session, size_t index, const cli_options *options,
                      const char *path, bool *is_picture, ulna_error *error) {
    input_set inputs = {.count = ulna_session_input_count(session)};
    inputs.values = allocate(inputs.count, sizeof(ulna_value));
    const bool is_fed = read_input(&inputs, session, index, options, path, error) &&
                        feed_one(&inputs.values[index], session, index, error) == ULNA_OK;
    *is_picture = inputs.has_picture;
    inputs_free(&inputs);
    return is_fed;
}

bool inputs_take_file(input_set *inputs, const ulna_session *session, const cli_options *options,
                      const char *path, ulna_error *error) {
    /* Each file is judged alone, whatever came before it in the folder. */
    input_set with_file = *inputs;
    value_free(&inputs->values[inputs->folder_input]);
    bool is_read = read_input(&with_file, session, inputs->folder_input, options, path, error);
    inputs->view = with_file.view;
    return is_read && inputs_check_for_picture(with_file.has_picture, options, error);
}

ulna_status inputs_feed(const input_set *inputs, ulna_session *session, ulna_error *error) {
    ulna_status status = ULNA_OK;
    for (size_t i = 0; i < inputs->count && status == ULNA_OK; i++)
        status = feed_one(&inputs->values[i], session, i, error);
    return status;
}

ulna_status inputs_run(const input_set *inputs, ulna_session *session, ulna_error *error) {
    ulna_status status = inputs_feed(inputs, session, error);
    return status == ULNA_OK ? ulna_session_run(session, error) : status;
}

void inputs_require(const input_set *inputs, ulna_status status, const ulna_error *error) {
    const char *remedy = "--shape NAME=DIMS or -i FILE gives another";
    if (status != ULNA_OK && inputs->assumptions)
        fail("%s; this was assuming the shape %s, and %s", error->message, inputs->assumptions,
             remedy);
    require(status, error);
    if (inputs->assumptions)
        note_once("assuming the shape %s; %s", inputs->assumptions, remedy);
}

void inputs_free(input_set *inputs) {
    for (size_t i = 0; i < inputs->count; i++)
        value_free(&inputs->values[i]);
    free(inputs->values);
    free(inputs->is_shape_assumed);
    free(inputs->assumptions);
}
