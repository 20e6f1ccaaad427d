/* How the program's memory comes from the kernel. */
#ifndef TOOLS_HEAP_H
#define TOOLS_HEAP_H

/* Asks for the start of the heap in huge pages. Faulting in small ones is a tenth of a short run.
 * Where the C library or the kernel has no such thing, or memory is capped, it does nothing. Call
 * it first. */
void heap_use_huge_pages(void);

#endif
