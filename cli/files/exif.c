#include "files/exif.h"

#include "files/png.h"

#include <string.h>

/* Where the Exif data starts among a JPEG's segments, or 0. */
static size_t find_in_jpeg(const file_contents *file) {
    const size_t exif_marker = 0xffe1, scan_marker = 0xffda;
    const char name[6] = "Exif";
    for (size_t at = 2; at + 4 + sizeof name < file->size;) {
        size_t marker = file_ordered_number(file, at, 2, true);
        if (marker == exif_marker && memcmp(file->bytes + at + 4, name, sizeof name) == 0)
            return at + 4 + sizeof name;
        if (marker == scan_marker)
            break;
        at += 2 + file_ordered_number(file, at + 2, 2, true);
    }
    return 0;
}

size_t exif_orientation(const file_contents *file) {
    const size_t orientation_tag = 0x112, entry_size = 12, value_offset = 8;
    size_t exif = png_recognize(file)                  ? png_find_chunk(file, "eXIf")
                  : file_starts_with(file, "\xff\xd8") ? find_in_jpeg(file)
                                                       : 0;
    if (!exif)
        return 1;
    bool is_big_endian = file->bytes[exif] == 'M';
    size_t directory = exif + file_ordered_number(file, exif + 4, 4, is_big_endian);
    size_t entry = directory + 2;
    for (size_t left = file_ordered_number(file, directory, 2, is_big_endian); left > 0; left--) {
        if (file_ordered_number(file, entry, 2, is_big_endian) == orientation_tag)
            return file_ordered_number(file, entry + value_offset, 2, is_big_endian);
        entry += entry_size;
    }
    return 1;
}
