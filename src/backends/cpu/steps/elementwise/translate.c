/* From the nodes of a chain to instructions. */
#include "backends/cpu/codings.h"
#include "backends/cpu/steps/elementwise/program.h"
#include "graph/graph.h"
#include "graph/match.h"
#include "ops/elementwise/binary.h"
#include "ops/support/magnitudes.h"

static bool is_plain(const ulna_tensor *tensor) {
    return !ulna_holds_reals(tensor) && tensor->type != ULNA_BOOL;
}

int ulna_small_exponent(const ulna_node *node) {
    enum {
        LARGEST = 8 /* each multiplication rounds once more */
    };
    double real;
    if (!ulna_is_binary(node, ULNA_BINARY_POW) || !ulna_tensor_scalar(node->inputs[1], &real))
        return 0;
    return real >= 1 && real <= LARGEST && real == (int)real ? (int)real : 0;
}

static bool can_run_binary(const ulna_node *node) {
    ulna_binary_kind kind = ((const ulna_binary_attrs *)node->attrs)->kind;
    const ulna_tensor *a = node->inputs[0], *b = node->inputs[1], *y = node->outputs[0];
    bool compares = ulna_binary_is_comparison(kind);
    if (ulna_holds_reals(a) && ulna_small_exponent(node))
        return ulna_holds_reals(y);
    if (a->type == ULNA_INT32 || b->type == ULNA_INT32)
        return a->type == b->type && ulna_is_integer_operation(kind) &&
               y->type == (compares ? ULNA_BOOL : ULNA_INT32);
    if (compares || (a->type == ULNA_BOOL && kind >= ULNA_BINARY_AND && kind <= ULNA_BINARY_XOR))
        return y->type == ULNA_BOOL;
    return ulna_holds_reals(a) && ulna_holds_reals(y);
}

static bool can_run_unary(const ulna_node *node) {
    ulna_unary_kind kind = ((const ulna_unary_attrs *)node->attrs)->kind;
    const ulna_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (kind == ULNA_UNARY_NOT)
        return x->type == ULNA_BOOL;
    return ulna_holds_reals(x) &&
           (kind == ULNA_UNARY_IS_NAN ? y->type == ULNA_BOOL : ulna_holds_reals(y));
}

bool ulna_program_can_run(const ulna_node *node) {
    if (node->op < ULNA_OP_UNARY || node->op > ULNA_OP_CAST || !ulna_has_coding(node->outputs[0]))
        return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (!ulna_has_coding(node->inputs[i]))
            return false;
    const ulna_tensor *x = node->inputs[node->input_count - 1], *y = node->outputs[0];
    switch (node->op) {
    case ULNA_OP_UNARY:
        return can_run_unary(node);
    case ULNA_OP_BINARY:
        return can_run_binary(node);
    case ULNA_OP_SELECT:
        return ulna_holds_reals(x)
                   ? ulna_holds_reals(y)
                   : ulna_codings_match(x, y) && ulna_codings_match(node->inputs[1], y);
    case ULNA_OP_CONVERT:
        return ulna_holds_reals(y) && (x->type != ULNA_INT32 || y->type == ULNA_FLOAT32);
    default:
        return x->quant.count == 0 && y->quant.count == 0;
    }
}

typedef struct translation {
    ulna_tile_program *program;
    int readers[ULNA_MAX_TILES]; /* that are still to come */
} translation;

static void start(translation *t, const ulna_tensor *const *inputs, size_t input_count,
                  const ulna_tensor *output, const ulna_kernel_set *kernels) {
    ulna_tile_program *program = t->program;
    program->coding_kernels = kernels->coding;
    program->arithmetic_kernels = kernels->arithmetic;
    program->typed_kernels = kernels->typed;
    program->copy_kernels = kernels->copy;
    program->is_f16 = false;
    program->instruction_count = 0;
    program->input_count = program->tile_count = (int)input_count;
    program->cycles = 0.25F * (float)(input_count + 1);
    for (size_t i = 0; i < input_count; i++)
        program->codings[i] = ulna_coding_of(inputs[i]);
    program->codings[input_count] = ulna_coding_of(output);
}

/* Gives the tile of the result, which has one reader to come. Inputs' tiles are never written to.
 */
static int emit(translation *t, ulna_operation operation, const int *sources, size_t count) {
    ulna_tile_program *program = t->program;
    ulna_instruction *instruction = &program->instructions[program->instruction_count++];
    for (size_t i = 0; i < 3; i++)
        instruction->sources[i] = (uint8_t)sources[i < count ? i : 0];
    for (size_t i = 0; i < count; i++)
        t->readers[sources[i]]--;
    int target = program->input_count;
    while (t->readers[target] > 0)
        target++;
    t->readers[target] = 1;
    instruction->operation = operation;
    instruction->target = (uint8_t)target;
    program->tile_count = (int)ulna_max(program->tile_count, target + 1);
    bool is_dear = (operation.code == ULNA_DO_UNARY && operation.unary.kind > ULNA_UNARY_SQUARE) ||
                   (operation.code == ULNA_DO_BINARY &&
                    (operation.binary == ULNA_BINARY_POW || operation.binary == ULNA_BINARY_ATAN2));
    program->cycles += is_dear ? 1 : 0.15F;
    return target;
}

static int emit_on(translation *t, ulna_opcode code, const ulna_tensor *tensor, int source) {
    return emit(t, (ulna_operation){code, .coding = ulna_coding_of(tensor)}, &source, 1);
}

static int emit_unary(translation *t, ulna_unary_attrs attrs, int source) {
    return emit(t, (ulna_operation){ULNA_DO_UNARY, .unary = attrs}, &source, 1);
}

static int emit_binary(translation *t, ulna_opcode code, ulna_binary_kind kind, int a, int b) {
    return emit(t, (ulna_operation){code, .binary = kind}, (int[]){a, b}, 2);
}

static int emit_conversion(translation *t, const ulna_tensor *x, const ulna_tensor *y, int tile) {
    if (x->type == y->type && x->quant.count == 0)
        return tile;
    if (is_plain(y)) {
        if (x->type != ULNA_INT32)
            tile = emit_on(t, ULNA_DO_TO_INTEGER, y, tile);
        return y->type == ULNA_INT32 ? tile : emit_on(t, ULNA_DO_WRAP, y, tile);
    }
    if (x->type == ULNA_INT32)
        tile = emit_on(t, ULNA_DO_FROM_INTEGER, y, tile);
    /* The second source repeats the first, and x OR x is the truth of x. */
    return y->type == ULNA_BOOL
               ? emit(t, (ulna_operation){ULNA_DO_BINARY, .binary = ULNA_BINARY_OR}, &tile, 1)
               : tile;
}

static int emit_node(translation *t, const ulna_node *node, const int *sources) {
    switch (node->op) {
    case ULNA_OP_UNARY:
        return emit_unary(t, *(const ulna_unary_attrs *)node->attrs, sources[0]);
    case ULNA_OP_BINARY:
        if (ulna_small_exponent(node))
            return emit(t, (ulna_operation){ULNA_DO_POWER, .exponent = ulna_small_exponent(node)},
                        sources, 2);
        return emit_binary(t,
                           node->inputs[0]->type == ULNA_INT32 ? ULNA_DO_INTEGERS : ULNA_DO_BINARY,
                           ((const ulna_binary_attrs *)node->attrs)->kind, sources[0], sources[1]);
    case ULNA_OP_SELECT:
        return emit(t, (ulna_operation){.code = ULNA_DO_SELECT}, sources, 3);
    default:
        return emit_conversion(t, node->inputs[0], node->outputs[0], sources[0]);
    }
}

static bool copies_f16(const ulna_node *node) {
    return ulna_is_conversion(node) && node->inputs[0]->type == ULNA_FLOAT16;
}

void ulna_translate_chain(const ulna_chain *chain, const ulna_kernel_set *kernels,
                          ulna_tile_program *program) {
    translation t = {.program = program};
    start(&t, chain->inputs, chain->input_count, ulna_chain_result(chain), kernels);
    int tiles[ULNA_MAX_TILES] = {0}; /* by slot */
    for (int i = 0; i < program->input_count; i++)
        tiles[i] = i;
    for (size_t i = 0; i < chain->node_count; i++) {
        const ulna_node *node = chain->nodes[i];
        const ulna_tensor *y = node->outputs[0];
        int sources[3] = {0};
        for (size_t slot = 0; slot < node->input_count; slot++)
            sources[slot] = tiles[ulna_chain_index(chain, node->inputs[slot])];
        int tile = emit_node(&t, node, sources);
        /* The last result is rounded as it is stored. */
        if (y->quant.count > 0 && i + 1 < chain->node_count)
            tile = emit_on(&t, ULNA_DO_QUANTIZE, y, tile);
        else if (y->type == ULNA_FLOAT16 && i + 1 < chain->node_count && !copies_f16(node))
            tile = emit_on(&t, ULNA_DO_ROUND_TO_F16, y, tile);
        t.readers[tile] += (int)y->use_count - 1;
        tiles[chain->input_count + i] = tile;
    }
}

static bool can_be_f16(const ulna_operation *operation, bool may_round) {
    if (operation->code != ULNA_DO_UNARY)
        return ulna_is_f16_operation(operation);
    const ulna_unary_attrs *attrs = &operation->unary;
    if (attrs->kind == ULNA_UNARY_CLAMP)
        return true;
    return may_round && ulna_is_f16_operation(operation) && ulna_coefficients_fit_f16(attrs);
}

void ulna_try_program_in_f16(const ulna_chain *chain, ulna_tile_program *program,
                             const ulna_kernel_set *kernels, bool may_round) {
    bool can = kernels->f16.arithmetic;
    for (size_t i = 0; i < chain->input_count; i++)
        can &= chain->inputs[i]->type == ULNA_FLOAT16;
    for (size_t i = 0; i < chain->node_count; i++)
        can &= chain->nodes[i]->outputs[0]->type == ULNA_FLOAT16;
    for (int i = 0; i < program->instruction_count; i++) {
        const ulna_operation *operation = &program->instructions[i].operation;
        can &= operation->code == ULNA_DO_ROUND_TO_F16 || can_be_f16(operation, may_round);
    }
    if (!can)
        return;
    program->is_f16 = true;
    program->arithmetic_kernels = kernels->f16.arithmetic;
    program->cycles /= 2;
    /* Each rounding follows the instruction that it rounds, which now does that itself. */
    int count = 0;
    for (int i = 0; i < program->instruction_count; i++) {
        if (program->instructions[i].operation.code != ULNA_DO_ROUND_TO_F16)
            program->instructions[count++] = program->instructions[i];
        else
            program->instructions[count - 1].target = program->instructions[i].target;
    }
    program->instruction_count = count;
}

void ulna_translate_affine(const ulna_tensor *const tensors[3], const ulna_kernel_set *kernels,
                           ulna_tile_program *program) {
    const ulna_tensor *scale = tensors[1], *bias = tensors[2];
    const ulna_tensor *inputs[] = {tensors[0], scale ? scale : bias, bias};
    translation t = {.program = program};
    start(&t, inputs, scale && bias ? 3 : 2, tensors[0], kernels);
    int tile = scale ? emit_binary(&t, ULNA_DO_BINARY, ULNA_BINARY_MUL, 0, 1) : 0;
    if (bias)
        emit_binary(&t, ULNA_DO_BINARY, ULNA_BINARY_ADD, tile, program->input_count - 1);
}
