#include "base/os/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"

/* The loader maps what the program headers promise, and dies of a signal if it is not there. */
static bool is_truncated(int file, uint64_t length) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment)
        return false; /* the loader refuses it, with a better message */
    for (size_t i = 0; i < header.e_phnum; i++)
        if (pread(file, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_offset > length || segment.p_filesz > length - segment.p_offset)
            return true;
    return false;
}

ulna_status ulna_library_open(const char *path, void **library, ulna_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return ulna_fail(error, ULNA_ERROR_IO, "%s", strerror(errno));
    struct stat facts;
    bool is_regular = fstat(file, &facts) == 0 && S_ISREG(facts.st_mode);
    bool is_whole = is_regular && !is_truncated(file, (uint64_t)facts.st_size);
    close(file);
    if (!is_whole)
        return ulna_fail(error, ULNA_ERROR_IO, "it is %s",
                         is_regular ? "truncated" : "not a regular file");
    /* Drivers that a plug-in pulls in seldom survive being unloaded. */
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    return *library ? ULNA_OK : ulna_fail(error, ULNA_ERROR_IO, "it does not load: %s", dlerror());
}

void ulna_library_close(void *library) {
    dlclose(library);
}

ulna_any_fn *ulna_library_function(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    ulna_any_fn *function;
    memcpy(&function, &symbol, sizeof function); /* ISO C has no cast between the two */
    return function;
}

const char *ulna_own_file(void) {
    static const char anchor = 0;
    Dl_info own, program;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number. */
    const void *in_program = (const void *)getauxval(AT_PHDR);
    bool is_library =
        dladdr(&anchor, &own) && dladdr(in_program, &program) && own.dli_fbase != program.dli_fbase;
    return is_library ? own.dli_fname : "/proc/self/exe";
}

static bool holds_this_code(const struct dl_phdr_info *object) {
    uintptr_t address = (uintptr_t)ulna_hash - object->dlpi_addr;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

/* The build's ID is among the notes of the library, or of the program that it is linked into. */
static int hash_notes(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    if (!holds_this_code(object))
        return 0;
    uint64_t *hash = user;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
        const void *start = (const void *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE)
            *hash = ulna_hash(*hash, start, segment->p_memsz);
    }
    return 1;
}

uint64_t ulna_build_id(void) {
    const int version[] = {ULNA_VERSION_MAJOR, ULNA_VERSION_MINOR, ULNA_VERSION_PATCH};
    uint64_t hash = ulna_hash(0, version, sizeof version);
    dl_iterate_phdr(hash_notes, &hash);
    return hash;
}

bool ulna_process_is_privileged(void) {
    return getauxval(AT_SECURE) != 0;
}
