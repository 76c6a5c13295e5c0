#include "formats/format.h"

const ulna_format ulna_format_onnx = {.name = "onnx"};
