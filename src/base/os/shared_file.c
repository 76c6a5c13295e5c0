#include "base/os/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/dma-buf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/status.h"

enum {
    DMA_BUF_FILE_SYSTEM = 0x444d4142 /* older headers lack DMA_BUF_MAGIC */
};

static ulna_status system_error(int fd, ulna_error *error) {
    return ulna_fail(error, ULNA_ERROR_IO, "cannot import file descriptor %d: %s", fd,
                     strerror(errno));
}

/* Before Linux 5.3 all dma-bufs share one inode, which has no size. */
ulna_file_position ulna_position_of(const ulna_external *external) {
    struct stat facts;
    if (fstat(external->fd, &facts) != 0 || facts.st_size == 0)
        return (ulna_file_position){0};
    return (ulna_file_position){facts.st_dev, facts.st_ino, external->offset};
}

ulna_status ulna_shared_file_map(ulna_shared_file *file, const ulna_external *external, size_t size,
                                 uint8_t **bytes, ulna_error *error) {
    int fd = external->fd;
    struct stat facts;
    struct statfs file_system;
    if (fstat(fd, &facts) != 0 || fstatfs(fd, &file_system) != 0)
        return system_error(fd, error);
    /* Touching a page past the end would raise a signal. A device tells no size, but checks. */
    uint64_t length = (uint64_t)facts.st_size;
    if (!S_ISCHR(facts.st_mode) && (external->offset > length || size > length - external->offset))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "file descriptor %d holds %" PRIu64 " bytes, too few for %zu at %" PRIu64,
                         fd, length, size, external->offset);

    size_t into_page = (size_t)(external->offset % (uint64_t)sysconf(_SC_PAGESIZE));
    size_t mapping_size = into_page + (size ? size : 1);
    void *mapping = mmap(NULL, mapping_size, PROT_READ | (external->is_read_only ? 0 : PROT_WRITE),
                         MAP_SHARED, fd, (off_t)(external->offset - into_page));
    if (mapping == MAP_FAILED)
        return system_error(fd, error);
    *file = (ulna_shared_file){mapping, .mapping_size = mapping_size};
    *bytes = (uint8_t *)mapping + into_page;
    if (file_system.f_type != DMA_BUF_FILE_SYSTEM)
        return ULNA_OK;
    file->dma_buf = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    file->is_dma_buf = file->dma_buf >= 0;
    return file->is_dma_buf ? ULNA_OK : system_error(fd, error);
}

void ulna_shared_file_unmap(const ulna_shared_file *file) {
    if (file->mapping)
        munmap(file->mapping, file->mapping_size);
    if (file->is_dma_buf)
        close(file->dma_buf);
}

static bool synchronize(const ulna_shared_file *file, uint64_t phase, ulna_access access) {
    struct dma_buf_sync request = {phase | (access & ULNA_READ ? DMA_BUF_SYNC_READ : 0) |
                                   (access & ULNA_WRITE ? DMA_BUF_SYNC_WRITE : 0)};
    while (file->is_dma_buf && ioctl(file->dma_buf, DMA_BUF_IOCTL_SYNC, &request) != 0)
        if (errno != EINTR && errno != EAGAIN)
            return false;
    return true;
}

ulna_status ulna_shared_file_begin(const ulna_shared_file *file, ulna_access access,
                                   ulna_error *error) {
    if (!synchronize(file, DMA_BUF_SYNC_START, access))
        return ulna_fail(error, ULNA_ERROR_IO, "cannot access a dma-buf: %s", strerror(errno));
    return ULNA_OK;
}

void ulna_shared_file_end(const ulna_shared_file *file, ulna_access access) {
    synchronize(file, DMA_BUF_SYNC_END, access);
}
