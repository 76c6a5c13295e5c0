/* After "RIFF", a size and "WAVE", a file is a row of chunks: a name, a size and the contents. */
#include "files/wav.h"

#include "files/budget.h"
#include "support/fail.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    FIRST_CHUNK = 12,
    CHUNK_HEADER = 8,
    /* Offsets in the chunk "fmt ". */
    ENCODING = 0,
    CHANNELS = 2,
    RATE = 4,
    BITS = 14,
    EXTENDED_ENCODING = 24,
    /* Encodings. */
    INTEGERS = 1,
    FLOATS = 3,
    EXTENSIBLE = 0xfffe,
    /* A program that writes to a pipe cannot go back, and claims a size of 0 or at least this. */
    STREAMED_SIZE = 0x7ffff000,
};

bool wav_recognize(const file_contents *file) {
    return file->size >= FIRST_CHUNK && file_starts_with(file, "RIFF") &&
           memcmp(file->bytes + 8, "WAVE", 4) == 0;
}

/* Where a chunk's contents start, or 0. */
static size_t find_chunk(const file_contents *file, const char *name) {
    for (uint64_t at = FIRST_CHUNK; at + CHUNK_HEADER <= file->size;) {
        if (memcmp(file->bytes + at, name, 4) == 0)
            return at + CHUNK_HEADER;
        uint64_t size = file_number(file, at + 4, 4);
        at += CHUNK_HEADER + size + size % 2;
    }
    return 0;
}

static double to_sample(uint64_t bits, size_t width, bool is_float) {
    union {
        uint32_t bits;
        float real;
    } f32 = {(uint32_t)bits};
    union {
        uint64_t bits;
        double real;
    } f64 = {bits};
    if (is_float)
        return width == sizeof(float) ? f32.real : f64.real;
    double half = ldexp(1, 8 * (int)width - 1);
    double number = (double)bits / half;
    return width == 1   ? number - 1
           : number < 1 ? number
                        : number - 2; /* only 8-bit PCM is unsigned */
}

static bool is_chunk(const file_contents *file, size_t at) {
    if (file->size - at < CHUNK_HEADER)
        return false;
    for (size_t i = 0; i < 4; i++)
        if (!isprint((unsigned char)file->bytes[at + i]))
            return false;
    return file_number(file, at + 4, 4) <= file->size - at - CHUNK_HEADER;
}

/* Streamed samples go on to the end of the file. Sound that is truly empty has a size of 0 too,
 * but then another chunk follows, or nothing. */
static size_t size_of_samples(const file_contents *file, size_t data) {
    size_t size = file_number(file, data - 4, 4), rest = file->size - data;
    bool is_streamed = size == 0 ? !is_chunk(file, data) : size >= STREAMED_SIZE && size > rest;
    return is_streamed ? rest : size;
}

bool wav_decode(const file_contents *file, const ulna_limits *limits, sound *result,
                ulna_error *error) {
    size_t format = find_chunk(file, "fmt ");
    size_t data = find_chunk(file, "data");
    size_t size = data ? size_of_samples(file, data) : 0;
    if (!format || !data || size > file->size - data)
        return REFUSE(error, "%s is truncated: the sound ends early", file->path);

    uint64_t encoding = file_number(file, format + ENCODING, 2);
    if (encoding == EXTENSIBLE)
        encoding = file_number(file, format + EXTENDED_ENCODING, 2);
    size_t width = (file_number(file, format + BITS, 2) + 7) / 8;
    bool is_float = encoding == FLOATS && (width == sizeof(float) || width == sizeof(double));
    if (!is_float && (encoding != INTEGERS || width < 1 || width > 4))
        return REFUSE(error, "%s holds compressed sound (encoding %d); save it as 16-bit PCM",
                      file->path, (int)encoding);
    size_t channels = file_number(file, format + CHANNELS, 2);
    size_t rate = file_number(file, format + RATE, 4);
    size_t frame_size = channels * width;
    if (frame_size == 0 || rate == 0 || size < frame_size)
        return REFUSE(error, "%s has no samples", file->path);

    *result = (sound){.count = size / frame_size, .rate = rate};
    double bytes = (double)result->count * sizeof(float);
    if (!budget_allows(limits, file->path, bytes, (double)file->size + bytes, error))
        return false;
    result->samples = allocate(result->count, sizeof(float));
    for (size_t i = 0; i < result->count * channels; i++) {
        double sample = to_sample(file_number(file, data + i * width, width), width, is_float);
        result->samples[i / channels] += (float)(sample / (double)channels);
    }
    return true;
}
