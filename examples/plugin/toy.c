/* A back end for the accelerator of device.h. It takes additions, multiplications and clamps.
 *
 * The option toy.memory says what kind of hardware to play:
 *     private  it has memory of its own, so tensors are copied to it and back (the default);
 *     shared   it can also import the host's memory;
 *     host     it simply works in the host's memory, and has no domain.
 */
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"

typedef struct toy {
    const ulna_host *host;
    bool has_domain;
    ulna_memory_domain domain;
} toy;

static ulna_status describe(char *text, size_t capacity, ulna_error *error) {
    (void)error;
    snprintf(text, capacity, "a make-believe accelerator that adds, multiplies and clamps");
    return ULNA_OK;
}

static ulna_status create(const ulna_backend_config *config, void **instance, ulna_error *error) {
    const char *memory = "private";
    if (config->host->size <= offsetof(ulna_host, broadcast_walk))
        return TOY_FAIL(error, ULNA_ERROR_UNSUPPORTED, "it needs a newer Ulna");
    if (config->handle_count > 0)
        return TOY_FAIL(error, ULNA_ERROR_ARGUMENT, "unknown handle '%s'", config->handles[0].key);
    for (size_t i = 0; i < config->option_count; i++) {
        if (strcmp(config->options[i].key, "memory") != 0)
            return TOY_FAIL(error, ULNA_ERROR_ARGUMENT, "unknown option '%s'; there is memory",
                            config->options[i].key);
        memory = config->options[i].value;
    }
    bool is_shared = strcmp(memory, "shared") == 0, is_host = strcmp(memory, "host") == 0;
    if (!is_shared && !is_host && strcmp(memory, "private") != 0)
        return TOY_FAIL(error, ULNA_ERROR_ARGUMENT, "memory is private, shared or host, not '%s'",
                        memory);
    toy *made = *instance = malloc(sizeof *made);
    if (!made)
        return TOY_FAIL(error, ULNA_ERROR_MEMORY, "out of memory");
    *made = (toy){config->host, !is_host, toy_domain(is_shared)};
    return ULNA_OK;
}

static const ulna_memory_domain *domain(void *instance) {
    const toy *self = instance;
    return self->has_domain ? &self->domain : NULL;
}

static bool is_clamp(const ulna_node *node) {
    const ulna_unary_attrs *attrs = node->attrs;
    return node->op == ULNA_OP_UNARY && attrs->kind == ULNA_UNARY_CLAMP;
}

static bool is_binary(const ulna_node *node, ulna_binary_kind kind) {
    const ulna_binary_attrs *attrs = node->attrs;
    return node->op == ULNA_OP_BINARY && attrs->kind == kind;
}

static ulna_status supports(void *instance, const ulna_node *node, ulna_error *reason) {
    const toy *self = instance;
    if (!is_clamp(node) && !is_binary(node, ULNA_BINARY_ADD) && !is_binary(node, ULNA_BINARY_MUL))
        return TOY_FAIL(reason, ULNA_ERROR_UNSUPPORTED, "it only adds, multiplies and clamps");
    const ulna_tensor *result = node->outputs[0];
    if (result->type != ULNA_FLOAT32 && result->quant.count == 0)
        return TOY_FAIL(reason, ULNA_ERROR_UNSUPPORTED, "it cannot compute in %s",
                        self->host->type_name(result->type));
    return ULNA_OK;
}

/* The tensor between fused nodes is never stored, so nobody else may need it. */
static bool can_fuse(const ulna_node *node, const ulna_node *next) {
    const ulna_tensor *between = node->outputs[0];
    return !is_clamp(node) && is_clamp(next) && next->inputs[0] == between &&
           between->use_count == 1 && between->output_count == 0 && between->quant.count == 0;
}

static ulna_status reshape(ulna_step_call *call) {
    const ulna_value *a = call->inputs[0], *y = call->outputs[0];
    if (a->type == y->type && a->size == y->size)
        call->host->suggest_in_place(call, y, a);
    return ULNA_OK;
}

static ulna_status add_step(const ulna_host *host, ulna_compiler *compiler,
                            const ulna_node *const *nodes, size_t count, ulna_error *error) {
    static const char *const names[] = {
        [TOY_PASS] = "toy_clamp", [TOY_ADD] = "toy_add", [TOY_MULTIPLY] = "toy_multiply"};
    const ulna_node *first = nodes[0], *last = nodes[count - 1];
    toy_program *program = host->allocate(compiler, sizeof *program);
    if (!program)
        return TOY_FAIL(error, ULNA_ERROR_MEMORY, "out of memory");
    *program = (toy_program){TOY_PASS, -INFINITY, INFINITY};
    if (!is_clamp(first))
        program->operation = is_binary(first, ULNA_BINARY_ADD) ? TOY_ADD : TOY_MULTIPLY;
    if (is_clamp(last)) {
        const ulna_unary_attrs *clamp = last->attrs;
        program->low = clamp->alpha;
        program->high = clamp->beta;
    }
    ulna_step_desc step = {
        .size = sizeof step,
        .kernel = names[program->operation],
        .nodes = nodes,
        .node_count = count,
        .inputs = (const ulna_tensor *const *)first->inputs,
        .input_count = first->input_count,
        .outputs = (const ulna_tensor *const *)last->outputs,
        .output_count = 1,
        .compiled = program,
        .reshape = reshape,
        .run = toy_launch,
    };
    return host->add_step(compiler, &step, error);
}

static ulna_status compile(void *instance, ulna_compiler *compiler, const ulna_node *const *nodes,
                           size_t node_count, ulna_error *error) {
    const toy *self = instance;
    ulna_status status = ULNA_OK;
    for (size_t i = 0, count; i < node_count && status == ULNA_OK; i += count) {
        count = i + 1 < node_count && can_fuse(nodes[i], nodes[i + 1]) ? 2 : 1;
        status = add_step(self->host, compiler, &nodes[i], count, error);
    }
    return status;
}

const ulna_backend *ulna_plugin_entry(uint32_t *version) {
    static const ulna_backend backend = {
        .size = sizeof backend,
        .name = "toy",
        .describe = describe,
        .create = create,
        .destroy = free,
        .supports = supports,
        .compile = compile,
        .domain = domain,
    };
    *version = ULNA_PLUGIN_VERSION;
    return &backend;
}
