#include "ops/families.h"
#include "ops/recurrent/layer.h"

const ulna_op_def *const ulna_recurrent_ops[] = {&ulna_recurrent_op, &ulna_integer_lstm_op, NULL};
