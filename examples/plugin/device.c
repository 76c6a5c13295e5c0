#include "device.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUEUE_LENGTH = 16,
    ALIGNMENT = 16
};

/* What a handle stands for. */
typedef struct block {
    char *bytes;
} block;

/* A program with its operands or, without one, a transfer. */
typedef struct command {
    const toy_program *program;
    const ulna_host *host;
    ulna_value a, b, y;
    ulna_transfer transfer;
} command;

typedef struct queue {
    command commands[QUEUE_LENGTH];
    size_t count;
} queue;

/* The hardware */

static char *address_of(void *memory, size_t offset) {
    return ((block *)memory)->bytes + offset;
}

static void compute(const command *job) {
    const toy_program *program = job->program;
    const ulna_host *host = job->host;
    ulna_walk walk =
        host->broadcast_walk(&job->y.shape, (const ulna_value *[]){&job->a, &job->b}, 2);
    int64_t count = host->shape_count(&job->y.shape);
    for (int64_t i = 0; i < count; i++, ulna_walk_next(&walk)) {
        double y = host->value_get(&job->a, walk.offsets[0]);
        if (program->operation == TOY_ADD)
            y += host->value_get(&job->b, walk.offsets[1]);
        else if (program->operation == TOY_MULTIPLY)
            y *= host->value_get(&job->b, walk.offsets[1]);
        y = y < program->low ? program->low : y;
        host->value_set(&job->y, i, y > program->high ? program->high : y);
    }
}

static void copy(const ulna_transfer *transfer) {
    char *inside = address_of(transfer->memory, transfer->offset);
    if (transfer->to_domain)
        memcpy(inside, transfer->host, transfer->size);
    else
        memcpy(transfer->host, inside, transfer->size);
}

static void drain(queue *work) {
    for (const command *job = work->commands; job < work->commands + work->count; job++) {
        if (job->program)
            compute(job);
        else
            copy(&job->transfer);
    }
    work->count = 0;
}

static void enqueue(queue *work, const command *job) {
    if (work->count == QUEUE_LENGTH)
        drain(work);
    work->commands[work->count++] = *job;
}

/* The driver */

static ulna_value locate(const ulna_value *operand) {
    ulna_value located = *operand;
    if (operand->memory)
        located.data = address_of(operand->memory, operand->offset);
    return located;
}

ulna_status toy_launch(ulna_step_call *call) {
    command job = {
        .program = call->compiled,
        .host = call->host,
        .a = locate(call->inputs[0]),
        .b = locate(call->inputs[call->input_count - 1]),
        .y = locate(call->outputs[0]),
    };
    if (call->stream)
        enqueue(call->stream, &job);
    else
        compute(&job);
    return ULNA_OK;
}

static ulna_status allocate(void *instance, size_t size, void **memory, ulna_error *error) {
    (void)instance;
    block *made = malloc(sizeof *made + size);
    if (!made)
        return TOY_FAIL(error, ULNA_ERROR_MEMORY, "there is no room for %zu bytes", size);
    *made = (block){.bytes = (char *)(made + 1)};
    *memory = made;
    return ULNA_OK;
}

static ulna_status import(void *instance, const ulna_external *external, size_t size, void **memory,
                          ulna_error *error) {
    (void)size;
    if (external->kind != ULNA_EXTERNAL_POINTER || (uintptr_t)external->pointer % ALIGNMENT != 0)
        return TOY_FAIL(error, ULNA_ERROR_UNSUPPORTED, "it imports only pointers aligned to %d",
                        ALIGNMENT);
    ulna_status status = allocate(instance, 0, memory, error);
    if (status == ULNA_OK)
        ((block *)*memory)->bytes = external->pointer;
    return status;
}

static void release(void *instance, void *memory) {
    (void)instance;
    free(memory);
}

static ulna_status open_stream(void *instance, const ulna_handle *handles, size_t handle_count,
                               void **stream, ulna_error *error) {
    (void)instance;
    if (handle_count > 0)
        return TOY_FAIL(error, ULNA_ERROR_ARGUMENT, "unknown handle '%s'", handles[0].key);
    *stream = calloc(1, sizeof(queue));
    return *stream ? ULNA_OK : TOY_FAIL(error, ULNA_ERROR_MEMORY, "out of memory");
}

static ulna_status start_transfer(void *stream, const ulna_transfer *transfer, ulna_error *error) {
    (void)error;
    if (!transfer->is_shared)
        enqueue(stream, &(command){.transfer = *transfer});
    return ULNA_OK;
}

static ulna_status wait_until_idle(void *stream, ulna_error *error) {
    (void)error;
    drain(stream);
    return ULNA_OK;
}

ulna_memory_domain toy_domain(bool shares_host_memory) {
    return (ulna_memory_domain){
        .size = sizeof(ulna_memory_domain),
        .alignment = ALIGNMENT,
        .shares_host_memory = shares_host_memory,
        .allocate = allocate,
        .import = shares_host_memory ? import : NULL,
        .release = release,
        .open_stream = open_stream,
        .close_stream = free,
        .transfer = start_transfer,
        .wait = wait_until_idle,
    };
}
