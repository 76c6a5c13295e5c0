/* A make-believe accelerator. Like a real one, it has memory that only handles reach, and it works
 * through a queue of commands some time after they are given. */
#ifndef TOY_DEVICE_H
#define TOY_DEVICE_H

#include <stdio.h>
#include <ulna/backend.h>

#define TOY_FAIL(error, code, ...)                                                                 \
    (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), (error)->status = (code))

/* What it can compute: y = clamp(a + b), clamp(a * b) or clamp(a), with broadcasting. */
typedef struct toy_program {
    enum {
        TOY_PASS,
        TOY_ADD,
        TOY_MULTIPLY
    } operation;
    float low, high;
} toy_program;

/* Runs a step whose `compiled` is a toy_program: on its stream, or at once if it has none. */
ulna_status toy_launch(ulna_step_call *call);

ulna_memory_domain toy_domain(bool shares_host_memory);

#endif
