/* The loops that move many small blocks, each compiled for every class of block size. */
#pragma once
#include "base/compiler.h"

enum direction { GATHER, SCATTER };

/* Addresses in a user's buffer are integers, since they may be counted from MPI_BOTTOM. */
struct copy_kernels {
    /* `count` blocks, `stride` apart in memory and `pitch` apart in the packed form. */
    void (*strided)(uintptr_t memory, int64_t stride, char *packed, int64_t pitch, int64_t size, int64_t count);
    void (*indexed)(uintptr_t memory, const int32_t *offsets, char *packed, int64_t pitch, int64_t size, int64_t count);
    /* Runs of any lengths, which are the differences of `starts`. */
    void (*ragged)(uintptr_t memory, const int64_t *offsets, const int64_t *starts, char *packed, int64_t count);
};

/* By direction: the best that this processor runs. */
INTERNAL const struct copy_kernels *copy_kernels;
