#include "formats/tflite/lowering.h"

const ulna_tflite_row ulna_tflite_signal_rows[] = {{0}};
