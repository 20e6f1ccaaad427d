#define _DEFAULT_SOURCE /* NOLINT: for madvise */
#include "tools/heap.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* Larger arrays stay mappings of their own, which grow without being copied. */
enum { HEAP_BYTES = 64 << 20, HUGE_PAGE_BYTES = 2 << 20, USUAL_PAD_BYTES = 128 << 10 };

/* Fills the heap up to its first huge page, and is never touched. */
static void *volatile filler;

static bool is_capped(int resource)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

void heap_use_huge_pages(void)
{
    /* What is set aside counts against these caps, and the larger arrays could not use it. */
    if (is_capped(RLIMIT_AS) || is_capped(RLIMIT_DATA))
        return;
    mallopt(M_TRIM_THRESHOLD, 2 * HEAP_BYTES);
    mallopt(M_MMAP_THRESHOLD, HEAP_BYTES / 4);
    mallopt(M_TOP_PAD, HEAP_BYTES);

    char *start = malloc(2 * (size_t)USUAL_PAD_BYTES); /* enough to make the heap grow */
    size_t gap = HUGE_PAGE_BYTES - (uintptr_t)start % HUGE_PAGE_BYTES;

    mallopt(M_TOP_PAD, USUAL_PAD_BYTES);
    if (!start)
        return;
    madvise(start + gap, HEAP_BYTES - HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    free(start);
    filler = malloc(gap);
}
#else
void heap_use_huge_pages(void)
{
}
#endif
