/* A chain as instructions on tiles of floats, which stay in the first cache between them. */
#ifndef ULNA_CPU_STEPS_ELEMENTWISE_PROGRAM_H
#define ULNA_CPU_STEPS_ELEMENTWISE_PROGRAM_H

#include "backends/cpu/kernels/arithmetic.h"
#include "backends/cpu/steps/nest.h"
#include "graph/chain.h"

_Static_assert((int)ULNA_CHAIN_INPUTS < (int)ULNA_NEST_OPERANDS,
               "a nest has room for the output too");

enum {
    ULNA_MAX_INSTRUCTIONS = 2 * ULNA_CHAIN_NODES,
    ULNA_MAX_TILES = ULNA_CHAIN_INPUTS + ULNA_CHAIN_NODES,
};

typedef struct ulna_instruction {
    ulna_operation operation;
    uint8_t target, sources[3]; /* tiles; a source that is not needed repeats the first */
} ulna_instruction;

/* The first tiles hold the inputs. The result is that of the last instruction, or else the first
 * input. The operands are the inputs and then the output. */
typedef struct ulna_tile_program {
    const ulna_coding_kernels *coding_kernels;
    const ulna_arithmetic_kernels *arithmetic_kernels;
    const struct ulna_typed_kernels *typed_kernels;
    const struct ulna_copy_kernels *copy_kernels;
    bool is_f16; /* its operands and its tiles hold f16, and not f32 */
    int input_count, instruction_count, tile_count;
    float cycles; /* for each element */
    ulna_coding codings[ULNA_NEST_OPERANDS];
    ulna_instruction instructions[ULNA_MAX_INSTRUCTIONS];
} ulna_tile_program;

/* Making one (translate.c) */

/* The constant exponent of a POW that a few multiplications can stand for, or 0. */
int ulna_small_exponent(const ulna_node *node);
bool ulna_program_can_run(const ulna_node *node);
void ulna_translate_chain(const ulna_chain *chain, const ulna_kernel_set *kernels,
                          ulna_tile_program *program);
/* Makes it compute in f16 if all of it can: where that changes no result, or if it `may_round`. */
void ulna_try_program_in_f16(const ulna_chain *chain, ulna_tile_program *program,
                             const ulna_kernel_set *kernels, bool may_round);
/* Float32 x * scale + bias, whose inputs are those of the three tensors that are not NULL. */
void ulna_translate_affine(const ulna_tensor *const tensors[3], const ulna_kernel_set *kernels,
                           ulna_tile_program *program);

/* Running one (interpret.c) */

/* Loops over the output, along whose rows each input is either contiguous or one element. */
void ulna_nest_broadcast(ulna_nest *nest, ulna_value *const *inputs, size_t input_count,
                         const ulna_value *output);
/* For one thread. */
int64_t ulna_program_scratch_size(const ulna_tile_program *program);
/* While reshaping a step that runs the program over its first output. */
void ulna_ask_program_scratch(ulna_step_call *call, const ulna_tile_program *program);

/* The memory that one run works on. */
typedef struct ulna_nest_operands {
    const ulna_nest *nest;
    void *data[ULNA_NEST_OPERANDS]; /* of the inputs, and then the output */
    float *scratch;
} ulna_nest_operands;

ulna_nest_operands ulna_nest_operands_of(const ulna_nest *nest, ulna_value *const *inputs,
                                         const ulna_value *output, void *scratch);
/* Runs the positions [position, end) of the nest on the calling thread. */
void ulna_run_program_range(const ulna_tile_program *program, const ulna_nest_operands *o,
                            int64_t position, int64_t end, size_t thread);
/* Runs all of it, on as many threads as it is worth. */
void ulna_run_program(const ulna_step_call *call, const ulna_tile_program *program,
                      const ulna_nest *nest, ulna_value *const *inputs, const ulna_value *output);

#endif
