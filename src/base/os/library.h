/* Shared libraries, and the file that Ulna's own code is in. */
#ifndef ULNA_BASE_OS_LIBRARY_H
#define ULNA_BASE_OS_LIBRARY_H

#include "base/status.h"

#define ULNA_LIBRARY_SUFFIX ".so"

/* Opening one file twice gives the same handle, which must be closed twice. */
ulna_status ulna_library_open(const char *path, void **library, ulna_error *error);
void ulna_library_close(void *library);

typedef void ulna_any_fn(void);
/* NULL if it exports none of that name. */
ulna_any_fn *ulna_library_function(void *library, const char *name);

/* The shared library that this code is in, or else the program. The path may be a link. */
const char *ulna_own_file(void);
/* A hash of Ulna's version and, where the linker gave it one, the ID of this very build. */
uint64_t ulna_build_id(void);

/* Has the process more rights than whoever started it, as a set-user-ID program has? */
bool ulna_process_is_privileged(void);

#endif
