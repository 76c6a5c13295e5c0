/* Running a program, tile by tile. Broadcast operands are written out in full, once for as long as
 * they repeat, so that every instruction is one flat loop. */
#include "backends/cpu/codings.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/kernels/typed.h"
#include "backends/cpu/steps/elementwise/program.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"

enum {
    TILE = 1024,            /* floats, so that a chain's few tiles fit in the first-level cache */
    TILE_PITCH = TILE + 16, /* so that tiles do not compete for the same sets of the cache */
};

void ulna_nest_broadcast(ulna_nest *nest, ulna_value *const *inputs, size_t input_count,
                         const ulna_value *output) {
    const ulna_shape *shape = &output->shape;
    ulna_nest_axis axes[ULNA_MAX_RANK] = {{0}}, element = {.length = 1};
    int innermost = shape->rank - 1;
    while (innermost >= 0 && shape->dims[innermost] == 1)
        innermost--;
    for (size_t i = 0; i <= input_count; i++) {
        const ulna_value *operand = i < input_count ? inputs[i] : output;
        ulna_byte_strides strides = ulna_broadcast_byte_strides(operand, shape->rank);
        for (int axis = 0; axis < shape->rank; axis++) {
            axes[axis].length = shape->dims[axis];
            axes[axis].strides[i] = strides.of[axis];
        }
        if (innermost < 0 || strides.of[innermost] != 0)
            element.strides[i] = ulna_element_size(operand->type);
    }
    ulna_nest_start(nest, (int)input_count + 1, &element);
    for (int axis = innermost; axis >= 0; axis--)
        ulna_nest_wrap(nest, &axes[axis]);
}

int64_t ulna_program_scratch_size(const ulna_tile_program *program) {
    return (int64_t)program->tile_count * TILE_PITCH * (int64_t)sizeof(float);
}

void ulna_ask_program_scratch(ulna_step_call *call, const ulna_tile_program *program) {
    const double count = (double)ulna_shape_count(&call->outputs[0]->shape);
    ulna_cpu_ask_scratch(call, count * program->cycles, ulna_program_scratch_size(program));
}

ulna_nest_operands ulna_nest_operands_of(const ulna_nest *nest, ulna_value *const *inputs,
                                         const ulna_value *output, void *scratch) {
    ulna_nest_operands operands = {.nest = nest, .scratch = scratch};
    for (int i = 0; i < nest->operand_count; i++)
        operands.data[i] = (i + 1 < nest->operand_count ? inputs[i] : output)->data;
    return operands;
}

/* What an input's tile holds. */
typedef struct contents {
    const void *source;
    int64_t count, length;
} contents;

/* Can instructions use these elements where they lie? */
static bool is_flat(const ulna_tile_program *program, const ulna_nest_operands *o,
                    const ulna_nest_block *block, int operand) {
    const int64_t size = program->is_f16 ? sizeof(uint16_t) : sizeof(float);
    return o->nest->axes[0].strides[operand] == size &&
           (block->count == 1 || o->nest->axes[1].strides[operand] == block->length * size);
}

static ulna_even_rows f16_rows(float *tile, const ulna_nest_block *block) {
    return (ulna_even_rows){tile, block->length * (int64_t)sizeof(uint16_t)};
}

static void load_f16(const ulna_copy_kernels *kernels, ulna_even_rows tile, ulna_even_rows x,
                     int64_t rows, bool repeats) {
    if (!repeats)
        kernels->copy(tile, x, rows, tile.stride);
    for (int64_t row = 0; repeats && row < rows; row++)
        kernels->fill(ulna_even_rows_at(tile, row * tile.stride),
                      *(const uint16_t *)ulna_even_row(x, row) * UINT64_C(0x0001000100010001), 1,
                      tile.stride);
}

static float *load(const ulna_tile_program *program, const ulna_nest_operands *o,
                   const ulna_nest_block *block, int input, float *tile, contents *held) {
    const ulna_coding_kernels *kernels = program->coding_kernels;
    ulna_even_rows x = ulna_nest_rows(o->nest, block, input, o->data[input]);
    if (is_flat(program, o, block, input))
        return x.data;
    if (held->source != x.data || held->length != block->length || held->count < block->count) {
        bool repeats = o->nest->axes[0].strides[input] == 0;
        if (program->is_f16)
            load_f16(program->copy_kernels, f16_rows(tile, block), x, block->count, repeats);
        else
            (repeats ? kernels->spread : kernels->decode)(&program->codings[input], tile, x,
                                                          block->count, block->length);
        *held = (contents){x.data, block->count, block->length};
    }
    return tile;
}

/* For a function that has no vector form in float32 for these numbers. */
__attribute__((noinline)) static void execute_in_f64(const ulna_typed_kernels *kernels,
                                                     const ulna_operation *operation, float *y,
                                                     const float *a, const float *b,
                                                     int64_t count) {
    double first[TILE], second[TILE];
    kernels->cast(ULNA_FLOAT64, first, ULNA_FLOAT32, a, count);
    kernels->cast(ULNA_FLOAT64, second, ULNA_FLOAT32, b, count);
    const bool is_unary = operation->code == ULNA_DO_UNARY;
    const bool has_loop =
        is_unary ? kernels->unary(operation->unary.kind, ULNA_FLOAT64, first, first, NULL, count)
                 : kernels->binary(operation->binary, ULNA_FLOAT64, first, first, second, count);
    for (int64_t i = 0; !has_loop && i < count; i++)
        first[i] = is_unary ? ulna_unary_apply(&operation->unary, first[i])
                            : ulna_binary_apply(operation->binary, first[i], second[i]);
    kernels->cast(ULNA_FLOAT32, y, ULNA_FLOAT64, first, count);
}

static void execute(const ulna_tile_program *program, const ulna_instruction *instruction, float *y,
                    float *const *tiles, int64_t count) {
    const ulna_operation *operation = &instruction->operation;
    const float *a = tiles[instruction->sources[0]], *b = tiles[instruction->sources[1]];
    if (!program->arithmetic_kernels->apply(operation, y, a, b, tiles[instruction->sources[2]],
                                            count))
        execute_in_f64(program->typed_kernels, operation, y, a, b, count);
}

void ulna_run_program_range(const ulna_tile_program *program, const ulna_nest_operands *o,
                            int64_t position, int64_t end, size_t thread) {
    const int output = program->input_count, last = program->instruction_count - 1;
    float *own = o->scratch + thread * (size_t)program->tile_count * TILE_PITCH;
    float *tiles[ULNA_MAX_TILES];
    contents held[ULNA_CHAIN_INPUTS] = {{0}};
    tiles[0] = own;
    for (int i = 1; i < program->tile_count; i++)
        tiles[i] = own + i * TILE_PITCH;

    for (ulna_nest_block block; position < end; position += block.count * block.length) {
        ulna_nest_block_at(o->nest, position, ulna_min(end - position, TILE), &block);
        for (int i = 0; i < program->input_count; i++)
            tiles[i] = load(program, o, &block, i, own + i * TILE_PITCH, &held[i]);
        ulna_even_rows y = ulna_nest_rows(o->nest, &block, output, o->data[output]);
        float *result = tiles[0];
        for (int i = 0; i <= last; i++) {
            const ulna_instruction *instruction = &program->instructions[i];
            result = i == last && is_flat(program, o, &block, output) ? y.data
                                                                      : tiles[instruction->target];
            execute(program, instruction, result, tiles, block.count * block.length);
        }
        if (result != y.data && program->is_f16)
            program->copy_kernels->copy(y, f16_rows(result, &block), block.count,
                                        f16_rows(result, &block).stride);
        else if (result != y.data)
            program->coding_kernels->encode(&program->codings[output], y, result, block.count,
                                            block.length);
    }
}

typedef struct job {
    const ulna_tile_program *program;
    ulna_nest_operands operands;
} job;

static void run_range(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const job *j = context;
    ulna_run_program_range(j->program, &j->operands, first, end, thread.index);
}

void ulna_run_program(const ulna_step_call *call, const ulna_tile_program *program,
                      const ulna_nest *nest, ulna_value *const *inputs, const ulna_value *output) {
    job j = {program, ulna_nest_operands_of(nest, inputs, output, call->scratch)};
    ulna_nest_run(call, nest, program->cycles, run_range, &j);
}
