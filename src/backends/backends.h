/* The built-in back ends. */
#ifndef ULNA_BACKENDS_BACKENDS_H
#define ULNA_BACKENDS_BACKENDS_H

#include <ulna/backend.h>

extern const ulna_backend ulna_backend_cpu;
extern const ulna_backend ulna_backend_reference;

#endif
