#include "files/foreign.h"

#include <string.h>

#define PICTURE " picture; save it as PNG, JPEG or BMP"
#define SOUND " sound; save it as WAV"
#define ARRAYS "; save each array as a .npy file"
#define AT(offset, magic) offset, magic, sizeof(magic) - 1

/* The first that matches counts. */
static const struct {
    size_t offset;
    const char *magic;
    size_t length;
    const char *description;
} kinds[] = {
    {AT(0, "GIF8"), "a GIF" PICTURE},
    {AT(8, "WEBP"), "a WebP" PICTURE},
    {AT(0, "II*\0"), "a TIFF" PICTURE},
    {AT(0, "MM\0*"), "a TIFF" PICTURE},
    {AT(0, "II+\0"), "a TIFF" PICTURE},
    {AT(4, "ftypavi"), "an AVIF" PICTURE},
    {AT(4, "ftyphe"), "a HEIC" PICTURE},
    {AT(4, "ftypmif1"), "a HEIC or AVIF" PICTURE},
    {AT(4, "jP  "), "a JPEG 2000" PICTURE},
    {AT(4, "JXL "), "a JPEG XL" PICTURE},
    {AT(0, "\xff\x0a"), "a JPEG XL" PICTURE},
    {AT(0, "P5\n"), "a PGM" PICTURE},
    {AT(0, "P6\n"), "a PPM" PICTURE},
    {AT(0, "8BPS"), "a Photoshop" PICTURE},
    {AT(0, "<svg"), "an SVG" PICTURE},
    {AT(128, "DICM"), "a DICOM" PICTURE},

    {AT(0, "fLaC"), "FLAC" SOUND},
    {AT(0, "OggS"), "Ogg (Vorbis or Opus)" SOUND},
    {AT(0, "ID3"), "MP3" SOUND},
    /* Without a tag, it starts with a frame of MPEG 1, 2 or 2.5, with or without a checksum. */
    {AT(0, "\xff\xfb"), "MP3" SOUND},
    {AT(0, "\xff\xfa"), "MP3" SOUND},
    {AT(0, "\xff\xf3"), "MP3" SOUND},
    {AT(0, "\xff\xf2"), "MP3" SOUND},
    {AT(0, "\xff\xe3"), "MP3" SOUND},
    {AT(0, "\xff\xe2"), "MP3" SOUND},
    {AT(0, "\xff\xf1"), "AAC" SOUND},
    {AT(0, "\xff\xf9"), "AAC" SOUND},
    {AT(4, "ftypM4A"), "M4A" SOUND},
    {AT(8, "AIF"), "AIFF" SOUND},
    {AT(0, "RF64"), "RF64" SOUND},

    {AT(4, "ftyp"), "an MP4 or QuickTime video; save its frames as PNG, or its sound as WAV"},
    {AT(0, "\x1a\x45\xdf\xa3"),
     "a WebM or Matroska video; save its frames as PNG, or its sound as WAV"},
    {AT(0, "%PDF"), "a PDF document; save a page as PNG"},
    {AT(0, "PK"), "an archive such as .npz, .pt or .xlsx" ARRAYS},
    {AT(0, "\x89HDF"), "an HDF5 file" ARRAYS},
    {AT(0, "PAR1"), "a Parquet table" ARRAYS},
    {AT(0, "\x1f\x8b"), "compressed with gzip; unpack it first"},
};

const char *foreign_describe(const file_contents *file) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (file->size >= kinds[i].offset + kinds[i].length &&
            memcmp(file->bytes + kinds[i].offset, kinds[i].magic, kinds[i].length) == 0)
            return kinds[i].description;
    return NULL;
}
