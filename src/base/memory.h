/* Allocation for Ferry's own small records, where no call is there to return a failure. Whatever grows with a
 * call's arguments uses malloc, and fails with MPI_ERR_NO_MEM. */
#pragma once
#include "base/compiler.h"

#include <stdlib.h>
#include <string.h>

/* When memory has run out these spend the reserve, and after that end the job with a message. */
__attribute__((returns_nonnull)) void *must_allocate(size_t bytes); /* zeroed */
__attribute__((returns_nonnull)) void *must_reallocate(void *memory, size_t bytes);
__attribute__((returns_nonnull)) char *must_duplicate(const char *text);

/* Sets the reserve aside, if it is not. Returns false where memory does not allow that. */
bool memory_has_reserve(void);

/* Blocks of one size. Those that are given back are kept, up to a cap, so a steady path never allocates. */
struct pool {
    void *spare;
    size_t block_size;
    int spare_count, spare_cap;
};

static inline void *pool_take(struct pool *pool)
{
    void *block = pool->spare;
    if (unlikely(!block))
        return must_reallocate(NULL, pool->block_size);
    pool->spare = *(void **)block;
    __builtin_prefetch(pool->spare);
    pool->spare_count--;
    return block;
}

static inline void pool_give(struct pool *pool, void *block)
{
    if (unlikely(pool->spare_count >= pool->spare_cap)) {
        free(block);
        return;
    }
    *(void **)block = pool->spare;
    pool->spare = block;
    pool->spare_count++;
}

ALWAYS_INLINE void copy_ends(char *to, const char *from, size_t bytes, size_t width)
{
    char first[16], last[16]; /* A load behind a store to the same place in another page waits for it. */
    memcpy(first, from, width);
    memcpy(last, from + bytes - width, width);
    memcpy(to, first, width);
    memcpy(to + bytes - width, last, width);
}

enum { LONGEST_INLINE_COPY = 32 };

/* memcpy, without the call for a few words. */
ALWAYS_INLINE void copy_bytes(void *to, const void *from, size_t bytes)
{
    if (likely(bytes - 8 <= 8))
        copy_ends(to, from, bytes, 8);
    else if ((int64_t)bytes > LONGEST_INLINE_COPY)
        memcpy(to, from, bytes);
    else if (bytes - 17 < 16)
        copy_ends(to, from, bytes, 16);
    else if (bytes - 4 < 4)
        copy_ends(to, from, bytes, 4);
    else if (bytes - 2 < 2)
        copy_ends(to, from, bytes, 2);
    else if (bytes == 1)
        memcpy(to, from, 1);
}
