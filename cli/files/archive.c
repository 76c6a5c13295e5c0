#include "files/archive.h"

#include "support/text.h"

#include <fcntl.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* An archive is its members, a directory with an entry for each, and an end record. */
enum {
    END_SIGNATURE = 0x06054b50,
    END_DIRECTORY_SIZE = 12,
    END_DIRECTORY_OFFSET = 16,
    END_SIZE = 22,

    ENTRY_SIGNATURE = 0x02014b50,
    ENTRY_METHOD = 10,
    ENTRY_PACKED_SIZE = 20,
    ENTRY_UNPACKED_SIZE = 24,
    ENTRY_LENGTHS = 28, /* of the name, extra field and comment that follow the entry */
    ENTRY_MEMBER_OFFSET = 42,
    ENTRY_SIZE = 46,

    MEMBER_LENGTHS = 26, /* of the name and extra field that come before the data */
    MEMBER_SIZE = 30,

    STORED = 0,
    DEFLATED = 8,
    LARGEST_MEMBER = 1 << 26,
};

static size_t total_length(const file_contents *archive, size_t offset, size_t fields) {
    size_t total = 0;
    for (size_t i = 0; i < fields; i++)
        total += file_number(archive, offset + 2 * i, 2);
    return total;
}

/* `origin` is where the archive's offsets count from. */
static bool unpack(const file_contents *archive, size_t origin, size_t entry,
                   file_contents *member) {
    uint64_t header = origin + file_number(archive, entry + ENTRY_MEMBER_OFFSET, 4);
    uint64_t start = header + MEMBER_SIZE + total_length(archive, header + MEMBER_LENGTHS, 2);
    uint64_t packed = file_number(archive, entry + ENTRY_PACKED_SIZE, 4);
    uint64_t size = file_number(archive, entry + ENTRY_UNPACKED_SIZE, 4);
    uint64_t method = file_number(archive, entry + ENTRY_METHOD, 2);
    if (start + packed > entry || packed > LARGEST_MEMBER || size > LARGEST_MEMBER)
        return false;
    char *bytes = allocate(size + 1, 1);
    const char *data = archive->bytes + start;
    /* stb reads a little ahead, for which the directory after the data leaves room. */
    const int margin = 4;
    if (method == STORED && packed == size) {
        memcpy(bytes, data, size);
    } else if (method != DEFLATED ||
               stbi_zlib_decode_noheader_buffer(bytes, (int)size, data, (int)packed + margin) !=
                   (int)size) {
        free(bytes);
        return false;
    }
    *member = (file_contents){archive->path, bytes, size};
    return true;
}

static bool search(const file_contents *archive, const char *word, file_contents *member) {
    size_t end = archive->size - END_SIZE;
    size_t directory_size = file_number(archive, end + END_DIRECTORY_SIZE, 4);
    size_t directory_offset = file_number(archive, end + END_DIRECTORY_OFFSET, 4);
    if (file_number(archive, end, 4) != END_SIGNATURE || directory_size > end ||
        directory_offset > end - directory_size)
        return false;
    size_t entry = end - directory_size;
    size_t origin = entry - directory_offset;
    while (file_number(archive, entry, 4) == ENTRY_SIGNATURE) {
        size_t next = entry + ENTRY_SIZE + total_length(archive, entry + ENTRY_LENGTHS, 3);
        if (next > end)
            return false;
        char *name = text_format("%.*s", (int)total_length(archive, entry + ENTRY_LENGTHS, 1),
                                 archive->bytes + entry + ENTRY_SIZE);
        bool is_wanted = strcasestr(name, word) != NULL;
        free(name);
        if (is_wanted)
            return unpack(archive, origin, entry, member);
        entry = next;
    }
    return false;
}

bool archive_extract(const char *path, const char *word, file_contents *member) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < END_SIZE)
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    file_contents archive = {.path = path, .size = (size_t)status.st_size};
    archive.bytes = mmap(NULL, archive.size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (archive.bytes == MAP_FAILED)
        return false;
    bool is_found = search(&archive, word, member);
    munmap(archive.bytes, archive.size);
    return is_found;
}
