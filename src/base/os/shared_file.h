/* A range of a user's file descriptor, mapped so that writes reach the file. */
#ifndef ULNA_BASE_OS_SHARED_FILE_H
#define ULNA_BASE_OS_SHARED_FILE_H

#include <ulna/memory.h>

/* Zeroed, it maps nothing. */
typedef struct ulna_shared_file {
    void *mapping;
    size_t mapping_size;
    bool is_dma_buf;
    int dma_buf; /* a duplicate of the user's descriptor */
} ulna_shared_file;

typedef struct ulna_file_position {
    uint64_t device, inode; /* zeros if there is no file, or it cannot be told from others */
    uint64_t offset;
} ulna_file_position;

ulna_file_position ulna_position_of(const ulna_external *external);

ulna_status ulna_shared_file_map(ulna_shared_file *file, const ulna_external *external, size_t size,
                                 uint8_t **bytes, ulna_error *error);
void ulna_shared_file_unmap(const ulna_shared_file *file);

/* These bracket the host's use of a dma-buf, whose caches the kernel must flush or invalidate. */
ulna_status ulna_shared_file_begin(const ulna_shared_file *file, ulna_access access,
                                   ulna_error *error);
void ulna_shared_file_end(const ulna_shared_file *file, ulna_access access);

#endif
