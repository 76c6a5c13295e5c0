#include "support/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

ulna_status write_to_stream(void *stream, const void *bytes, size_t size, ulna_error *error) {
    (void)error;
    assert_int_equal(fwrite(bytes, 1, size, stream), size);
    return ULNA_OK;
}

void flip_byte(const char *path, off_t position) {
    int file = open(path, O_RDWR);
    uint8_t byte = 0;
    assert_int_equal(pread(file, &byte, 1, position), 1);
    byte ^= 0x10;
    assert_int_equal(pwrite(file, &byte, 1, position), 1);
    close(file);
}
