#include "formats/tflite/lowering.h"

const ulna_tflite_row ulna_tflite_detection_rows[] = {{0}};
