/* Runs a target on the files that are named, without libFuzzer. */
#include <stdio.h>
#include <stdlib.h>

#include "target.h"

int main(int argc, char **argv) {
    static uint8_t bytes[1 << 20];
    for (int i = 1; i < argc; i++) {
        printf("%s\n", argv[i]);
        fflush(stdout);
        FILE *file = fopen(argv[i], "rb");
        if (!file)
            return EXIT_FAILURE;
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        if (size == sizeof bytes)
            return EXIT_FAILURE;
        LLVMFuzzerTestOneInput(bytes, size);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
