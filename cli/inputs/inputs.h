/* From the command line's -i options to a session's inputs. */
#ifndef ULNA_CLI_INPUTS_INPUTS_H
#define ULNA_CLI_INPUTS_INPUTS_H

#include "inputs/pixels.h"

/* A value for each of a session's inputs, in its type. One input may get a folder instead. */
typedef struct input_set {
    ulna_value *values;
    size_t count;
    bool *is_shape_assumed; /* by input: it is dynamic, and no file has settled it */
    char *assumptions;      /* those shapes in words, or NULL */
    const char *folder;
    size_t folder_input;
    bool has_picture;
    picture_view view; /* if the first input is a picture, and else zero */
} input_set;

typedef enum input_policy {
    FILES_OR_FOLDER, /* every input must be given */
    FILES_OR_SEEDED  /* those that are not get seeded random numbers */
} input_policy;

/* The path for each input, or NULL, in a list for the caller to free. Unnamed ones go to the inputs
 * that no name has taken. */
const char **inputs_bind(const ulna_session *session, const argument_list *words);
/* Gives one input of a session the contents of a file. */
bool inputs_read_into(ulna_session *session, size_t index, const cli_options *options,
                      const char *path, bool *is_picture, ulna_error *error);
/* False if the options convert pictures, and there is none. */
bool inputs_check_for_picture(bool has_picture, const cli_options *options, ulna_error *error);

input_set inputs_read(const ulna_session *session, const cli_options *options, input_policy policy);
/* Makes one of the folder's files the value of its input. */
bool inputs_take_file(input_set *inputs, const ulna_session *session, const cli_options *options,
                      const char *path, ulna_error *error);
/* Gives the session its inputs. */
ulna_status inputs_feed(const input_set *inputs, ulna_session *session, ulna_error *error);
/* The same, and runs it. */
ulna_status inputs_run(const input_set *inputs, ulna_session *session, ulna_error *error);
/* require() for the status of a first run. Whether it fails or not, it names the assumed shapes. */
void inputs_require(const input_set *inputs, ulna_status status, const ulna_error *error);
void inputs_free(input_set *inputs);

#endif
