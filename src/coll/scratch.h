/* Memory for a schedule's intermediate results. The block is kept from one collective to the next and grows to what
 * they need, so a steady path never allocates. */
#pragma once
#include "base/compiler.h"

struct scratch {
    char *block;
    int64_t capacity, used;
    void *overflow; /* a list of what did not fit */
    int64_t overflow_bytes;
};

void *scratch_overflow(struct scratch *scratch, int64_t bytes);
void scratch_absorb_overflow(struct scratch *scratch);

/* Returns NULL when memory has run out. */
static inline void *scratch_take(struct scratch *scratch, int64_t bytes)
{
    bytes = round_up(bytes, CACHE_LINE);
    if (unlikely(bytes >= scratch->capacity - scratch->used))
        return scratch_overflow(scratch, bytes);
    scratch->used += bytes;
    return scratch->block + scratch->used - bytes;
}

static inline void scratch_reset(struct scratch *scratch)
{
    if (unlikely(scratch->overflow))
        scratch_absorb_overflow(scratch);
    scratch->used = 0;
}
