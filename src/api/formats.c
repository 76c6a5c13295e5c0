/* The formats that Ulna reads, and telling which one a file has. */
#include "api/formats.h"

#include <string.h>
#include <ulna/inspect.h>

static const ulna_format *const formats[] = {
    &ulna_format_tflite,
    &ulna_format_onnx,
    &ulna_format_graphdef,
};

/* Files that people take for models, by their first bytes. */
static const struct {
    const char *start;
    const char *advice;
} strangers[] = {
    {"version https://git-lfs", "a Git LFS pointer, not the model itself; run 'git lfs pull'"},
    {"PK\3\4", "a zip archive; unpack it, or export a Keras or PyTorch model to TFLite or ONNX"},
    {"\37\213", "compressed with gzip; unpack it first"},
    {"\211HDF", "an HDF5 (Keras) file; convert it to TFLite with tf.lite.TFLiteConverter"},
    {"GGUF", "a GGUF file, which Ulna does not read; export the model to ONNX"},
    {"\200\2", "a Python pickle; export the model with torch.onnx.export"},
    {"\223NUMPY", "a NumPy array, not a model"},
    {"\211PNG", "a PNG picture, not a model"},
    {"\377\330\377", "a JPEG picture, not a model"},
    {"<!DOCTYPE", "a web page; download the raw file instead"},
    {"<!doctype", "a web page; download the raw file instead"},
    {"<html", "a web page; download the raw file instead"},
};

ulna_status ulna_find_format(const ulna_storage *file, const ulna_format **format,
                             ulna_error *error) {
    if (file->size == 0)
        return ulna_fail(error, ULNA_ERROR_INVALID, "the file is empty");
    for (size_t i = 0; i < ULNA_COUNT_OF(formats); i++) {
        *format = formats[i];
        if (formats[i]->recognise && formats[i]->recognise(file->bytes, file->size))
            return ULNA_OK;
    }
    for (size_t i = 0; i < ULNA_COUNT_OF(strangers); i++) {
        size_t length = strlen(strangers[i].start);
        if (file->size >= length && memcmp(file->bytes, strangers[i].start, length) == 0)
            return ulna_fail(error, ULNA_ERROR_INVALID, "the file is %s", strangers[i].advice);
    }
    if (file->size < 8)
        return ulna_fail(error, ULNA_ERROR_INVALID,
                         "the file is truncated: %zu bytes are too few for a model", file->size);
    return ulna_fail(error, ULNA_ERROR_INVALID,
                     "the file's format is not recognised: it is not a TFLite, ONNX or TensorFlow "
                     "GraphDef model");
}

const char *ulna_format_name(size_t index) {
    return index < ULNA_COUNT_OF(formats) ? formats[index]->name : NULL;
}

const char *ulna_format_operator(size_t format, size_t index) {
    if (format >= ULNA_COUNT_OF(formats) || !formats[format]->operator_at)
        return NULL;
    return formats[format]->operator_at(index);
}
