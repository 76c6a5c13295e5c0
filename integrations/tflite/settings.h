/* A delegate's options, under Arm NN's keys, and its log. */
#ifndef ULNA_INTEGRATIONS_TFLITE_SETTINGS_H
#define ULNA_INTEGRATIONS_TFLITE_SETTINGS_H

#include <stdatomic.h>

#include "base/arena.h"

typedef struct tfl_settings {
    ulna_arena arena;
    ulna_model_options compiling;
    const char *dot_path;
    atomic_uint dot_count;
    bool has_thread_count; /* of its own; otherwise the interpreter's applies */
    bool forbids_fallback;
    int log_level; /* a ulna_log_level, or above them all */
} tfl_settings;

ulna_status tfl_settings_create(const ulna_option *options, size_t count, tfl_settings **settings,
                                ulna_error *error);
void tfl_settings_release(tfl_settings *settings);

/* Writes a line to standard error, as TFLite passes on nothing but the cause of a failure. Without
 * `settings`, at any level. */
void tfl_log(const tfl_settings *settings, ulna_log_level level, const char *format, ...)
    ULNA_PRINTF(3);

#endif
