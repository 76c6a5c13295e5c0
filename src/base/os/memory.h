/* Memory from the system. */
#ifndef ULNA_BASE_OS_MEMORY_H
#define ULNA_BASE_OS_MEMORY_H

#include <ulna/ulna.h>

/* `alignment` is a power of two, and at least that of a pointer. NULL if memory runs out. */
void *ulna_allocate_aligned(size_t size, size_t alignment);
/* Accepts NULL. */
void ulna_free_aligned(void *memory);

/* The default allocator of tensor memory. Large blocks come straight from the kernel, on huge pages
 * where it allows. That saves most page faults at start-up, and most TLB misses while weights
 * stream through the cache. */
extern const ulna_allocator ulna_page_allocator;

#endif
