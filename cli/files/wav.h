/* WAV files. */
#ifndef ULNA_CLI_FILES_WAV_H
#define ULNA_CLI_FILES_WAV_H

#include "files/file.h"

typedef struct sound {
    float *samples; /* from -1 to 1; the caller's to free */
    size_t count;
    size_t rate; /* in Hz */
} sound;

bool wav_recognize(const file_contents *file);
/* Takes integer and float samples of any width, and mixes the channels to one. */
bool wav_decode(const file_contents *file, const ulna_limits *limits, sound *result,
                ulna_error *error);

#endif
