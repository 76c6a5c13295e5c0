#include <ulna/ulna.h>

#define TEXT(x) #x
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *ulna_version(void) {
    return VERSION_TEXT(ULNA_VERSION_MAJOR, ULNA_VERSION_MINOR, ULNA_VERSION_PATCH);
}
