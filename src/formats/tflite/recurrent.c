#include "formats/tflite/lowering.h"

const ulna_tflite_row ulna_tflite_recurrent_rows[] = {{0}};
