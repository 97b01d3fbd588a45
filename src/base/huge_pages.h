/* The kernel copies between processes twice as fast on huge pages. So memory that keeps being moved is collapsed into
 * them, once it has been moved so often that this would have paid for itself. Its contents and addresses stay as they
 * are, and nothing depends on the outcome, so memory that is freed needs no notice. */
#pragma once
#include "base/compiler.h"

#define HUGE_PAGE (2 * MIB)

/* How many regions have been collapsed. */
INTERNAL uint32_t huge_pages_made;

void huge_pages_note_traffic(const void *start, int64_t bytes);

/* Maps a file, shared, from the start of a huge page. The kernel puts later mappings right below it, and they can be
 * collapsed only where they fill such a page. Returns MAP_FAILED as mmap does. */
void *huge_pages_map_aligned(int fd, size_t size);
