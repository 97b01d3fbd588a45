/* Memory that the other processes on this host can map: what MPI_Alloc_mem and MPI_Win_allocate give out.
 *
 * It lies in one memfd, so it costs one descriptor and leaves no file. The file is mapped in chunks, each cut into
 * blocks of one power of two. Pages go back to the kernel but chunks never do, so a neighbour's mapping never goes
 * stale. The bookkeeping is in private memory, out of reach of a stray remote store. */
#pragma once
#include "base/compiler.h"

#include <inttypes.h>

#define HEAP_NAME_FORMAT "ferry-heap-%016" PRIx64

/* How a neighbour finds the file. */
struct heap_name {
    uint64_t token; /* random, and part of the file's name */
    int32_t pid, fd;
};

/* How a neighbour finds an address in the file. All zeros for memory that is not in it. */
struct heap_place {
    int64_t chunk_offset, chunk_size, offset_in_chunk;
};

/* `alignment` is a power of two. Returns NULL when there is not that much memory. */
void *heap_allocate(int64_t bytes, int64_t alignment, bool zeroes);

/* Returns false for anything but a block in use. */
bool heap_free(void *block);

struct heap_name heap_name(void);
struct heap_place heap_place_of(const void *address, int64_t bytes);
