#include "files/budget.h"

#include "support/fail.h"

#include <inttypes.h>

static bool is_within(const char *path, double bytes, uint64_t limit, const char *name,
                      ulna_error *error) {
    return limit == 0 || bytes <= (double)limit ||
           REFUSE(error, "%s needs at least %.0f bytes, which passes the limit %s=%" PRIu64, path,
                  bytes, name, limit);
}

bool budget_allows(const ulna_limits *limits, const char *path, double tensor_bytes,
                   double memory_bytes, ulna_error *error) {
    return is_within(path, tensor_bytes, limits->tensor_bytes, "tensor_bytes", error) &&
           is_within(path, memory_bytes, limits->memory_bytes, "memory_bytes", error);
}
