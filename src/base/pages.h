/* The default allocator of tensor memory. */
#ifndef ULNA_BASE_PAGES_H
#define ULNA_BASE_PAGES_H

#include <ulna/ulna.h>

#define ULNA_HUGE_PAGE ((size_t)2 << 20)

/* Large blocks come straight from the kernel, on huge pages where it allows. That saves most page
 * faults at start-up, and most TLB misses while weights stream through the cache. */
extern const ulna_allocator ulna_page_allocator;

#endif
