#include "conformance/guard_pages.h"

#include "support/fail.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

guarded_buffer guarded_buffer_create(const ulna_value *value, bool is_input, bool guards_start) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t room = (value->size + page - 1) / page * page;
    guarded_buffer guarded = {.mapping_size = room + 2 * page};
    guarded.mapping =
        mmap(NULL, guarded.mapping_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guarded.mapping == MAP_FAILED)
        fail_memory();
    char *inside = (char *)guarded.mapping + page;
    char *data = guards_start ? inside : inside + room - value->size;
    if (mprotect(inside, room, PROT_READ | PROT_WRITE) != 0)
        fail_memory();
    memset(inside, 0x7f, room); /* so that what a kernel leaves unwritten stands out */
    if (is_input) {
        memcpy(data, value->data, value->size);
        mprotect(inside, room, PROT_READ);
    }

    ulna_buffer_desc desc = {sizeof desc, .type = value->type, .shape = value->shape};
    ulna_external memory = {sizeof memory, .pointer = data, .is_read_only = is_input};
    ulna_error error;
    require(ulna_buffer_import(&desc, &memory, &guarded.buffer, &error), &error);
    return guarded;
}

void guarded_buffer_release(guarded_buffer *guarded) {
    ulna_buffer_release(guarded->buffer);
    munmap(guarded->mapping, guarded->mapping_size);
}
