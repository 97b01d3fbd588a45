#include "coll/scratch.h"

#include <stdlib.h>

#define LARGEST_KEPT (4 * MIB)

void *scratch_overflow(struct scratch *scratch, int64_t bytes)
{
    void **link = aligned_alloc(CACHE_LINE, CACHE_LINE + bytes);
    if (!link)
        return NULL;
    *link = scratch->overflow;
    scratch->overflow = link;
    scratch->overflow_bytes += bytes;
    return (char *)link + CACHE_LINE;
}

void scratch_absorb_overflow(struct scratch *scratch)
{
    for (void **link; (link = scratch->overflow); free(link))
        scratch->overflow = *link;
    int64_t wanted = scratch->used + scratch->overflow_bytes + CACHE_LINE;
    scratch->overflow_bytes = 0;
    if (wanted > LARGEST_KEPT)
        return;
    free(scratch->block);
    scratch->block = aligned_alloc(CACHE_LINE, wanted);
    scratch->capacity = scratch->block ? wanted : 0;
}
