/* The loops that move many small blocks, each compiled for every class of block size. */
#pragma once
#include "base/memory.h"

/* type/pacing.h explains SCATTER_PACED. WARM only prefetches the user's memory. */
enum direction { GATHER, SCATTER, SCATTER_PACED, WARM };

/* Some things that lie `stride` apart in memory, and `pitch` apart in the packed form. */
struct axis {
    int64_t count, stride, pitch;
};

/* Addresses in a user's buffer are integers, since they may be counted from MPI_BOTTOM. */
struct copy_kernels {
    /* Rows of blocks. */
    void (*strided)(uintptr_t memory, char *packed, int64_t size, const struct axis *blocks, const struct axis *rows);
    void (*indexed)(uintptr_t memory, const int32_t *offsets, char *packed, int64_t pitch, int64_t size, int64_t count);
    /* Runs of any lengths, which are the differences of `starts`. */
    void (*ragged)(uintptr_t memory, const int64_t *offsets, const int64_t *starts, char *packed, int64_t count);
};

/* By direction: the best that this processor runs. */
INTERNAL const struct copy_kernels *copy_kernels;

/* From here on memcpy uses "rep movsb", which at some addresses takes twice as long on lines that other cores hold. */
enum { SHORTEST_LONG_RUN = 2048 };

/* From a distant core it reads several pages at once, since a processor fetches only a few lines ahead in each. */
INTERNAL void (*copy_long_run)(char *to, const char *from, int64_t bytes, bool is_distant);

/* Copies `via` to `to`, and `from` to `via`, while its lines are in the nearest cache. */
INTERNAL void (*copy_through)(char *to, char *via, const char *from, int64_t bytes);

ALWAYS_INLINE void copy_payload(void *to, const void *from, int64_t bytes)
{
    if (unlikely(bytes >= SHORTEST_LONG_RUN))
        copy_long_run(to, from, bytes, false);
    else
        copy_bytes(to, from, bytes);
}
