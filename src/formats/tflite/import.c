#include "formats/format.h"

const ulna_format ulna_format_tflite = {.name = "tflite"};
