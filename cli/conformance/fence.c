#include "conformance/fence.h"

#include "support/fail.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

fenced_buffer fence(const ulna_value *value, bool is_input, bool guards_start) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t room = (value->size + page - 1) / page * page;
    fenced_buffer fenced = {.mapping_size = room + 2 * page};
    fenced.mapping = mmap(NULL, fenced.mapping_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fenced.mapping == MAP_FAILED)
        fail_memory();
    char *inside = (char *)fenced.mapping + page;
    char *data = guards_start ? inside : inside + room - value->size;
    if (mprotect(inside, room, PROT_READ | PROT_WRITE) != 0)
        fail_memory();
    memset(inside, 0x7f, room); /* for what is left unwritten to stand out */
    if (is_input) {
        memcpy(data, value->data, value->size);
        mprotect(inside, room, PROT_READ);
    }

    ulna_buffer_desc desc = {sizeof desc, .type = value->type, .shape = value->shape};
    ulna_external memory = {sizeof memory, .pointer = data, .is_read_only = is_input};
    ulna_error error;
    require(ulna_buffer_import(&desc, &memory, &fenced.buffer, &error), &error);
    return fenced;
}

void fence_remove(fenced_buffer *fenced) {
    ulna_buffer_release(fenced->buffer);
    munmap(fenced->mapping, fenced->mapping_size);
}
