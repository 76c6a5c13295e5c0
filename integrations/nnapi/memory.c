#include "nnapi/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "nnapi/compilation.h"

/* Descriptions */

int ANeuralNetworksMemoryDesc_create(ANeuralNetworksMemoryDesc **desc) {
    NN_REQUIRE(desc);
    *desc = calloc(1, sizeof **desc);
    if (!*desc)
        return nn_out_of_memory();
    (*desc)->type.shape.rank = ULNA_UNKNOWN;
    return NN_OK;
}

void ANeuralNetworksMemoryDesc_free(ANeuralNetworksMemoryDesc *desc) {
    if (desc)
        ulna_arena_release(&desc->arena);
    free(desc);
}

bool nn_has_role(const ANeuralNetworksMemoryDesc *desc, nn_role role) {
    for (size_t i = 0; i < desc->role_count; i++)
        if (desc->roles[i].compilation == role.compilation &&
            desc->roles[i].is_input == role.is_input && desc->roles[i].index == role.index)
            return true;
    return false;
}

/* The description may outlive the model that `type` belongs to. */
static int adopt(ANeuralNetworksMemoryDesc *desc, nn_type type, nn_role role) {
    ulna_quant channels = type.channels;
    if (!ulna_quant_copy(&desc->arena, &channels, &type.channels) ||
        !ULNA_APPEND(&desc->arena, desc->roles, desc->role_count, role))
        return nn_out_of_memory();
    desc->type = type;
    return NN_OK;
}

static int add_role(ANeuralNetworksMemoryDesc *desc, nn_role role, float frequency) {
    NN_REQUIRE(desc && role.compilation);
    const nn_operand *operand;
    NN_TRY(nn_require_unfinished(desc->stage, "description"));
    NN_TRY(nn_find_port(role.compilation, role.is_input, (int64_t)role.index, &operand));
    nn_type type = operand->type;
    if (!(frequency > 0 && frequency <= 1))
        return nn_fail(BAD_DATA, "a role's frequency cannot be %g", (double)frequency);
    if (nn_has_role(desc, role))
        return nn_fail(BAD_DATA, "the description has that role already");
    if ((desc->role_count && !nn_same_elements(&type, &desc->type)) ||
        !nn_merge_shapes(&type.shape, &desc->type.shape))
        return nn_fail(BAD_DATA, "the role's type or shape differs from the description's");
    return adopt(desc, type, role);
}

int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc *desc,
                                           const ANeuralNetworksCompilation *compilation,
                                           uint32_t index, float frequency) {
    return add_role(desc, (nn_role){compilation, true, index}, frequency);
}

int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc *desc,
                                            const ANeuralNetworksCompilation *compilation,
                                            uint32_t index, float frequency) {
    return add_role(desc, (nn_role){compilation, false, index}, frequency);
}

int ANeuralNetworksMemoryDesc_setDimensions(ANeuralNetworksMemoryDesc *desc, uint32_t rank,
                                            const uint32_t *dimensions) {
    NN_REQUIRE(desc && (dimensions || rank == 0));
    ulna_shape shape;
    NN_TRY(nn_require_unfinished(desc->stage, "description"));
    NN_TRY(nn_read_shape(rank, dimensions, &shape));
    if (!nn_merge_shapes(&desc->type.shape, &shape))
        return nn_fail(BAD_DATA, "the description is %s, so it cannot be %s",
                       ulna_shape_text(&desc->type.shape).text, ulna_shape_text(&shape).text);
    return NN_OK;
}

int ANeuralNetworksMemoryDesc_finish(ANeuralNetworksMemoryDesc *desc) {
    NN_REQUIRE(desc);
    NN_TRY(nn_require_unfinished(desc->stage, "description"));
    if (desc->role_count == 0)
        return nn_fail(BAD_DATA, "the description has no role");
    desc->stage = NN_FINISHED;
    return NN_OK;
}

/* Memory */

static int map(size_t size, int protection, int flags, int fd, size_t offset,
               ANeuralNetworksMemory **memory) {
    void *bytes = mmap(NULL, size, protection, flags, fd, (off_t)offset);
    if (bytes == MAP_FAILED)
        return nn_fail(UNMAPPABLE, "cannot map %zu bytes: %s", size, strerror(errno));
    if (!(*memory = malloc(sizeof **memory))) {
        munmap(bytes, size);
        return nn_out_of_memory();
    }
    **memory = (ANeuralNetworksMemory){bytes, size, .protection = protection};
    return NN_OK;
}

int ANeuralNetworksMemory_createFromFd(size_t size, int protection, int fd, size_t offset,
                                       ANeuralNetworksMemory **memory) {
    NN_REQUIRE(memory);
    *memory = NULL;
    struct stat file;
    if (size == 0 || fstat(fd, &file) != 0)
        return nn_fail(BAD_DATA, "memory needs an open file and a size");
    uint64_t length = (uint64_t)file.st_size;
    if (S_ISREG(file.st_mode) && (offset > length || size > length - offset))
        return nn_fail(BAD_DATA, "%zu bytes from %zu on pass the end of the file", size, offset);
    return map(size, protection, MAP_SHARED, fd, offset, memory);
}

int ANeuralNetworksMemory_createFromAHardwareBuffer(const AHardwareBuffer *buffer,
                                                    ANeuralNetworksMemory **memory) {
    NN_REQUIRE(buffer && memory);
    *memory = NULL;
    return nn_fail(UNMAPPABLE, "hardware buffers are not supported; pass a dma-buf as a file");
}

int ANeuralNetworksMemory_createFromDesc(const ANeuralNetworksMemoryDesc *desc,
                                         ANeuralNetworksMemory **memory) {
    NN_REQUIRE(desc && memory);
    *memory = NULL;
    NN_TRY(nn_require_finished(desc->stage, "description"));
    size_t size = nn_size_of(desc->type.code, &desc->type.shape);
    if (size == SIZE_MAX)
        return nn_fail(OP_FAILED, "memory cannot have the dynamic shape %s",
                       ulna_shape_text(&desc->type.shape).text);
    ANeuralNetworksMemory *made;
    NN_TRY(map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0, &made));
    int result = ANeuralNetworksMemoryDesc_create(&made->desc);
    for (size_t i = 0; result == NN_OK && i < desc->role_count; i++)
        result = adopt(made->desc, desc->type, desc->roles[i]);
    if (result == NN_OK)
        *memory = made;
    else
        ANeuralNetworksMemory_free(made);
    return result;
}

void ANeuralNetworksMemory_free(ANeuralNetworksMemory *memory) {
    if (!memory)
        return;
    munmap(memory->bytes, memory->size);
    ANeuralNetworksMemoryDesc_free(memory->desc);
    free(memory);
}

int nn_check_range(const ANeuralNetworksMemory *memory, size_t offset, size_t length) {
    if (offset > memory->size || length > memory->size - offset)
        return nn_fail(BAD_DATA, "%zu bytes from %zu on pass the memory's %zu", length, offset,
                       memory->size);
    return memory->protection != PROT_NONE ? NN_OK : nn_fail(BAD_DATA, "the memory is protected");
}

int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory *from, const ANeuralNetworksMemory *to) {
    NN_REQUIRE(from && to);
    if (from == to)
        return NN_OK;
    if (to->desc)
        to->desc->is_written = false;
    NN_TRY(nn_check_range(from, 0, from->size));
    if (from->desc && !from->desc->is_written)
        return nn_fail(BAD_DATA, "the memory to copy has never been written");
    if (!(to->protection & PROT_WRITE))
        return nn_fail(BAD_DATA, "the memory to copy to is read-only");
    if (from->size != to->size ||
        (from->desc && to->desc &&
         !(nn_same_elements(&from->desc->type, &to->desc->type) &&
           ulna_shape_equal(&from->desc->type.shape, &to->desc->type.shape))))
        return nn_fail(BAD_DATA, "the two memories differ in size, type or shape");
    memmove(to->bytes, from->bytes, from->size);
    if (to->desc)
        to->desc->is_written = true;
    return NN_OK;
}
