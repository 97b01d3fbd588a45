/* Small things that C11 leaves to the compiler. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define COLD __attribute__((cold, noinline))
#define NOINLINE __attribute__((noinline))
#define FLATTENED __attribute__((flatten))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define EXPORT __attribute__((visibility("default")))
#define AT_LOAD __attribute__((constructor)) static
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
/* Declares data that other files of the library reach directly, and not through the GOT. */
#define INTERNAL extern __attribute__((visibility("hidden")))

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))

#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)

enum {
    CACHE_LINE = 64,
    SMALL_PAGE = 4096,
    /* Processors fetch lines in pairs, so data with different writers stays this far apart. */
    FALSE_SHARING_RANGE = 128,
};

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp64(int64_t value, int64_t lowest, int64_t highest)
{
    return min64(max64(value, lowest), highest);
}

static inline int64_t round_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* A bijection in which every input bit affects every output bit. */
static inline uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}
