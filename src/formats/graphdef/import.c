#include "formats/format.h"

const ulna_format ulna_format_graphdef = {.name = "graphdef"};
