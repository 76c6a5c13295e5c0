/* What each fuzz_*.c defines. It must return, whatever the bytes are. */
#ifndef ULNA_TESTS_FUZZ_TARGET_H
#define ULNA_TESTS_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
