#include "backends/opencl/blocks/matrix.h"

#include <stdlib.h>
#include <string.h>

#include "backends/opencl/driver/memory.h"
#include "backends/opencl/uploads.h"
#include "base/float16.h"
#include "graph/block_types.h"
#include "graph/element.h"

enum {
    COLUMNS_PER_TASK = 16,
    MAX_DEPTH = 1 << 24,
    MAX_SIZE = INT32_MAX,
};

/* What makes the lowest integer of a type code 0. */
static int code_shift_of(ulna_type type) {
    return (int)-ulna_type_min(type);
}

static bool describe_integers(const ulna_tensor *weights, ocl_block_format *f, bool *has_offsets) {
    const ulna_quant *quant = &weights->quant;
    const size_t bits = ulna_type_bits(weights->type);
    if (quant->count == 0 || quant->block_size == 0 || quant->block_size % OCL_RUN_LENGTH != 0 ||
        quant->axis != 1 || (bits != 4 && bits != 8))
        return false;
    bool fits_float16 = true;
    for (int64_t i = 0; i < quant->count; i++) {
        *has_offsets |= quant->zero_points[i] != quant->zero_points[0];
        fits_float16 &= ulna_f32_from_f16(ulna_f16_from_f32(quant->scales[i])) == quant->scales[i];
    }
    f->block_length = f->group_length = OCL_RUN_LENGTH;
    f->code_bits = (int32_t)bits;
    f->zero_code =
        *has_offsets ? 1 << (bits - 1) : quant->zero_points[0] + code_shift_of(weights->type);
    f->scale_size = fits_float16 ? 2 : 4;
    return true;
}

/* Gives the place of one more array in a column, or 0 if it is not wanted. */
static int32_t append_array(ocl_block_format *f, bool is_wanted, int32_t size) {
    const int32_t at = f->column_size;
    f->column_size += is_wanted ? size : 0;
    return is_wanted ? at : 0;
}

bool ocl_describe_blocks(const ulna_tensor *weights, ocl_block_format *format) {
    const int64_t *dims = weights->shape.dims;
    if (!weights->is_constant || weights->shape.rank != 2 || dims[0] == 0 || dims[1] == 0 ||
        dims[1] % OCL_RUN_LENGTH != 0 || dims[1] > MAX_DEPTH)
        return false;
    const ulna_block_type *type = ulna_block_type_of(weights->type);
    ocl_block_format *f = format;
    bool has_offsets = type && type->has_offsets;
    *f = (ocl_block_format){.depth = (int32_t)dims[1]};
    if (type)
        *f = (ocl_block_format){f->depth,        type->length,    type->group_length,
                                type->code_bits, type->zero_code, type->levels != NULL,
                                .scale_size = 2};
    else if (!describe_integers(weights, f, &has_offsets))
        return false;
    const int32_t scales = f->depth / f->block_length * f->scale_size;
    const bool has_groups = f->block_length > OCL_RUN_LENGTH;
    f->column_size = f->depth / 8 * f->code_bits;
    f->scales_at = append_array(f, true, scales);
    f->offsets_at = append_array(f, has_offsets, scales);
    f->scale_factors_at = append_array(f, has_groups, f->depth / f->group_length);
    f->offset_factors_at =
        append_array(f, has_offsets && (has_groups || !type), f->depth / f->group_length);
    f->column_size = (int32_t)ulna_round_up(f->column_size, OCL_VECTOR_SIZE);
    return dims[0] <= MAX_SIZE / f->column_size;
}

/* A block, with its scale and its offset as floats. */
typedef struct block {
    ulna_unpacked_block fields;
    float scale, offset;
} block;

typedef struct packing {
    const ocl_block_matrix *matrix;
    ulna_value source;
    uint8_t *bytes; /* zeros at first */
} packing;

/* `index` counts through all columns. */
static void read_block(const packing *p, int64_t index, block *b) {
    const ulna_value *source = &p->source;
    const ulna_block_type *type = ulna_block_type_of(source->type);
    if (type) {
        ulna_unpack_block(type, source->data, index, &b->fields);
        b->scale = ulna_f32_from_f16(b->fields.scale);
        b->offset = ulna_f32_from_f16(b->fields.offset);
        return;
    }
    const int64_t first = index * OCL_RUN_LENGTH, pair = ulna_value_quant_index(source, first);
    const int shift = code_shift_of(source->type);
    for (int i = 0; i < OCL_RUN_LENGTH; i++)
        b->fields.codes[i] = (uint8_t)(ulna_value_get_integer(source, first + i) + shift);
    b->scale = source->quant.scales[pair];
    b->offset = -b->scale;
    b->fields.offset_factors[0] =
        (int8_t)(source->quant.zero_points[pair] + shift - p->matrix->format.zero_code);
}

/* Stores `bits` bits of each of a run's codes, from bit `shift` up, in as many words. Four
 * neighbours take the same bits of a word's four bytes. */
static void write_plane(uint8_t *plane, const uint8_t *codes, int bits, int shift) {
    for (int four = 0; bits > 0 && four < OCL_RUN_LENGTH / 4; four++)
        for (int i = 0; i < 4; i++)
            plane[four * bits / 8 * 4 + i] |=
                (uint8_t)((codes[4 * four + i] >> shift & ((1 << bits) - 1)) << (four * bits % 8));
}

static void write_real(const ocl_block_format *f, uint8_t *array, int64_t index, float real) {
    const uint16_t half = ulna_f16_from_f32(real);
    memcpy(array + index * f->scale_size, f->scale_size == 2 ? (const void *)&half : &real,
           (size_t)f->scale_size);
}

static int low_bits_of(const ocl_block_format *f) {
    return f->code_bits == 8 ? 8 : f->code_bits >= 4 ? 4 : 2;
}

static void write_block(const ocl_block_format *f, uint8_t *column, int64_t index, const block *b) {
    const int low_bits = low_bits_of(f);
    const int64_t groups = f->block_length / f->group_length;
    for (int first = 0; first < f->block_length; first += OCL_RUN_LENGTH) {
        uint8_t *run = column + (index * f->block_length + first) / 8 * f->code_bits;
        write_plane(run, b->fields.codes + first, low_bits, 0);
        write_plane(run + 4 * low_bits, b->fields.codes + first, f->code_bits - low_bits, low_bits);
    }
    write_real(f, column + f->scales_at, index, b->scale);
    if (f->offsets_at)
        write_real(f, column + f->offsets_at, index, b->offset);
    if (f->scale_factors_at)
        memcpy(column + f->scale_factors_at + index * groups, b->fields.scale_factors,
               (size_t)groups);
    if (f->offset_factors_at)
        memcpy(column + f->offset_factors_at + index * groups, b->fields.offset_factors,
               (size_t)groups);
}

static void pack_columns(void *context, size_t index, size_t thread) {
    (void)thread;
    const packing *p = context;
    const ocl_block_format *f = &p->matrix->format;
    const int64_t first = (int64_t)index * COLUMNS_PER_TASK, blocks = f->depth / f->block_length;
    block b = {0};
    for (int64_t column = first; column < ulna_min(first + COLUMNS_PER_TASK, p->matrix->columns);
         column++) {
        for (int64_t i = 0; i < blocks; i++) {
            read_block(p, column * blocks + i, &b);
            write_block(f, p->bytes + column * f->column_size, i, &b);
        }
    }
}

static uint64_t key_of(const ulna_value *source) {
    const ulna_quant *quant = &source->quant;
    const int64_t form[] = {source->type, source->shape.dims[1], quant->block_size};
    uint64_t key = ulna_hash(ulna_hash(0, form, sizeof form), source->data, source->size);
    if (quant->count == 0)
        return key;
    key = ulna_hash(key, quant->scales, (size_t)quant->count * sizeof *quant->scales);
    return ulna_hash(key, quant->zero_points, (size_t)quant->count * sizeof *quant->zero_points);
}

static ulna_status pack(const ocl_compiler *compiler, const ulna_value *source, uint64_t key,
                        ocl_block_matrix *matrix) {
    const ulna_host *host = compiler->backend->host;
    const size_t size = (size_t)(matrix->columns * matrix->format.column_size);
    packing p = {matrix, *source, calloc(size, 1)};
    if (!p.bytes)
        return ulna_out_of_memory(compiler->error);
    host->parallel_for(host->compile_workers(compiler->host_compiler),
                       (size_t)ulna_divide_up(matrix->columns, COLUMNS_PER_TASK), pack_columns, &p);
    const ulna_status status =
        ocl_upload(compiler->backend, key, p.bytes, size, &matrix->buffer, compiler->error);
    free(p.bytes);
    return status;
}

ulna_status ocl_pack_blocks(const ocl_compiler *compiler, const ulna_tensor *weights,
                            ocl_block_matrix *matrix) {
    const ulna_value source = ulna_tensor_value(weights);
    const uint64_t key = key_of(&source);
    *matrix = (ocl_block_matrix){.columns = weights->shape.dims[0],
                                 .buffer = ocl_find_upload(compiler->backend, key)};
    ocl_describe_blocks(weights, &matrix->format);
    if (!matrix->buffer)
        ULNA_TRY(pack(compiler, &source, key, matrix));
    compiler->backend->host->evict(compiler->host_compiler, weights);
    return ULNA_OK;
}

void ocl_define_block_format(ocl_launch *launch, const ocl_block_format *format) {
    const ocl_block_format *f = format;
    ocl_define(launch, "BLOCK_LENGTH", f->block_length);
    ocl_define(launch, "GROUP_LENGTH", f->group_length);
    ocl_define(launch, "CODE_BITS", f->code_bits);
    ocl_define(launch, "LOW_BITS", low_bits_of(f));
    ocl_define(launch, "ZERO_CODE", f->zero_code);
    ocl_define(launch, "SCALE_SIZE", f->scale_size);
    ocl_define(launch, "SCALES_AT", f->scales_at);
    ocl_define(launch, "OFFSETS_AT", f->offsets_at);
    ocl_define(launch, "SCALE_FACTORS_AT", f->scale_factors_at);
    ocl_define(launch, "OFFSET_FACTORS_AT", f->offset_factors_at);
    ocl_define(launch, "COLUMN_SIZE", f->column_size);
    if (!f->has_levels)
        return;
    const int8_t *levels = ulna_block_type_of(ULNA_IQ4_NL)->levels;
    ocl_print(launch, "#define LEVELS as_ulong2((char16)(%d", levels[0]);
    for (int code = 1; code < 1 << f->code_bits; code++)
        ocl_print(launch, ", %d", levels[code]);
    ocl_print(launch, "))\n");
}
