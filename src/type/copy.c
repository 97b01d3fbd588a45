#include "type/copy.h"

#include "type/pacing.h"

#include <string.h>

typedef char chunk __attribute__((vector_size(32), aligned(1), may_alias));

enum {
    CHUNK = sizeof(chunk),
    PAGES_AT_ONCE = 4,
    LINES_AHEAD = 16,
    STORES_PER_PACED_BLOCK = 3,
    PACED_BLOCKS_AHEAD = 4,
    SHORTEST_LONG_BLOCK = 256,
    PASSED_AT_ONCE = 512,
    LARGEST_CACHED = 256 << 10,
    LARGEST_CHUNKED = 2048, /* beyond this, memcpy earns its call */
};

/* How a block is moved: by one move of `width` bytes, by two or three that overlap, by a loop of chunks, or by memcpy.
 */
enum manner { ONCE, TWICE, THRICE, IN_CHUNKS, BY_CALL };

ALWAYS_INLINE void move_fixed(char *to, const char *from, int width)
{
    if (width == CHUNK)
        *(chunk *)to = *(const chunk *)from;
    else
        memcpy(to, from, width);
}

ALWAYS_INLINE void move(enum direction direction, uintptr_t memory, char *packed, int64_t size, enum manner manner,
                        int width)
{
    char *to = direction == GATHER ? packed : (char *)memory;
    const char *from = direction == GATHER ? (char *)memory : packed;
    if (direction == WARM) {
        for (int64_t at = 0; at < size; at += CACHE_LINE)
            __builtin_prefetch(to + at);
        return;
    }
    if (manner == BY_CALL) {
        memcpy(to, from, size);
        return;
    }
    move_fixed(to, from, width);
    if (manner == THRICE)
        move_fixed(to + width, from + width, width);
    for (int64_t at = width; manner == IN_CHUNKS && at < size - width; at += width)
        move_fixed(to + at, from + at, width);
    if (manner != ONCE)
        move_fixed(to + size - width, from + size - width, width);
}

/* Runs `loop(manner, width)` with constants that suit the size. */
#define BY_SIZE(size, loop)            \
    if ((size) == 8)                   \
        loop(ONCE, 8);                 \
    else if ((size) == 4)              \
        loop(ONCE, 4);                 \
    else if ((size) == 16)             \
        loop(ONCE, 16);                \
    else if ((size) > LARGEST_CHUNKED) \
        loop(BY_CALL, 0);              \
    else if ((size) > 2 * CHUNK)       \
        loop(IN_CHUNKS, CHUNK);        \
    else if ((size) > CHUNK + 16)      \
        loop(TWICE, CHUNK);            \
    else if ((size) > CHUNK)           \
        loop(THRICE, 16);              \
    else if ((size) > 16)              \
        loop(TWICE, 16);               \
    else if ((size) > 8)               \
        loop(TWICE, 8);                \
    else if ((size) > 4)               \
        loop(TWICE, 4);                \
    else if ((size) > 1)               \
        loop(TWICE, 2);                \
    else                               \
        loop(ONCE, 1)

ALWAYS_INLINE void strided_loop(enum direction direction, uintptr_t memory, char *packed, int64_t size,
                                const struct axis *blocks, const struct axis *rows, enum manner manner, int width)
{
    const int64_t count = blocks->count, stride = blocks->stride, pitch = blocks->pitch;
    for (int64_t left = rows->count; left > 0; left--, memory += rows->stride, packed += rows->pitch) {
        uintptr_t block = memory;
        char *place = packed;
        _Pragma("GCC unroll 4") for (int64_t i = count; i > 0; i--, block += stride, place += pitch)
            move(direction, block, place, size, manner, width);
    }
}

/* With a word on each line, or on every second or third, the processor's own prefetching falls behind. With fewer, more
 * prefetches only get in its way. */
ALWAYS_INLINE void word_per_line_loop(enum direction direction, uintptr_t memory, char *packed, struct axis words)
{
    _Pragma("GCC unroll 4") for (; words.count > 0; words.count--, memory += words.stride, packed += words.pitch)
    {
        __builtin_prefetch((char *)(memory + LINES_AHEAD * words.stride));
        move(direction, memory, packed, 8, ONCE, 8);
    }
}

/* Nor does it see past the gaps between blocks of several lines. */
ALWAYS_INLINE void long_blocks_loop(enum direction direction, uintptr_t memory, char *packed, int64_t size,
                                    struct axis blocks)
{
    int64_t ahead = (LINES_AHEAD * CACHE_LINE + size - 1) / size * blocks.stride, last = size - CACHE_LINE;
    for (; blocks.count > 0; blocks.count--, memory += blocks.stride, packed += blocks.pitch) {
        for (int64_t at = 0; at < last; at += CACHE_LINE) {
            __builtin_prefetch((char *)(memory + ahead + at));
            move(direction, memory + at, packed + at, CACHE_LINE, TWICE, CHUNK);
        }
        __builtin_prefetch((char *)(memory + ahead + last));
        move(direction, memory + last, packed + last, CACHE_LINE, TWICE, CHUNK);
    }
}

ALWAYS_INLINE void paced_loop(uintptr_t memory, char *packed, int64_t size, struct axis blocks, enum manner manner,
                              int width)
{
    volatile int64_t idle[STORES_PER_PACED_BLOCK];
    _Pragma("GCC unroll 1") for (; blocks.count > 0; blocks.count--, memory += blocks.stride, packed += blocks.pitch)
    {
        __builtin_prefetch(packed + LINES_AHEAD * CACHE_LINE);
        __builtin_prefetch((char *)(memory + PACED_BLOCKS_AHEAD * blocks.stride));
        for (int store = manner == ONCE ? 1 : 2; store < STORES_PER_PACED_BLOCK; store++)
            idle[store] = blocks.count;
        move(SCATTER, memory, packed, size, manner, width);
    }
    (void)idle;
}

static void paced_strided(uintptr_t memory, char *packed, int64_t size, const struct axis *blocks,
                          const struct axis *rows)
{
#define PACED(...) paced_loop(memory + row * rows->stride, packed + row * rows->pitch, size, *blocks, __VA_ARGS__)
    if (size > LARGEST_PACED_BLOCK) {
        copy_kernels[SCATTER].strided(memory, packed, size, blocks, rows);
        return;
    }
    for (int64_t row = 0; row < rows->count; row++) {
        BY_SIZE(size, PACED);
    }
}

ALWAYS_INLINE void indexed_loop(enum direction direction, uintptr_t memory, const int32_t *offsets, char *packed,
                                int64_t pitch, int64_t size, int64_t count, enum manner manner, int width)
{
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++, packed += pitch)
        move(direction, memory + offsets[i], packed, size, manner, width);
}

ALWAYS_INLINE void strided(enum direction direction, uintptr_t memory, char *packed, int64_t size,
                           const struct axis *blocks, const struct axis *rows)
{
#define STRIDED(...) strided_loop(direction, memory, packed, size, blocks, rows, __VA_ARGS__)
    if (size == 8 && rows->count == 1 && blocks->stride >= CACHE_LINE && blocks->stride <= 3L * CACHE_LINE &&
        blocks->pitch == 8) {
        word_per_line_loop(direction, memory, packed, *blocks);
        return;
    }
    if (size >= SHORTEST_LONG_BLOCK && size <= LARGEST_CHUNKED && rows->count == 1 && blocks->count > LINES_AHEAD) {
        long_blocks_loop(direction, memory, packed, size, *blocks);
        return;
    }
    BY_SIZE(size, STRIDED);
}

ALWAYS_INLINE void indexed(enum direction direction, uintptr_t memory, const int32_t *offsets, char *packed,
                           int64_t pitch, int64_t size, int64_t count)
{
#define INDEXED(...) indexed_loop(direction, memory, offsets, packed, pitch, size, count, __VA_ARGS__)
    BY_SIZE(size, INDEXED);
}

ALWAYS_INLINE void ragged(enum direction direction, uintptr_t memory, const int64_t *offsets, const int64_t *starts,
                          char *packed, int64_t count)
{
    for (int64_t i = 0, size; i < count; i++, packed += size) {
        size = starts[i + 1] - starts[i];
#define RAGGED(...) move(direction, memory + offsets[i], packed, size, __VA_ARGS__)
        BY_SIZE(size, RAGGED);
    }
}

ALWAYS_INLINE void move_line(char *to, const char *from)
{
    move_fixed(to, from, CHUNK);
    move_fixed(to + CHUNK, from + CHUNK, CHUNK);
}

ALWAYS_INLINE void long_run(char *to, const char *from, int64_t bytes, bool is_distant)
{
    if (bytes > LARGEST_CACHED) {
        memcpy(to, from, bytes);
        return;
    }
    /* The moves at the two ends overlap the rest, in which no store is split between lines. */
    move_line(to, from);
    int64_t done = (int64_t)(-(uintptr_t)to % CHUNK);
    for (int64_t group; is_distant && bytes - done >= 2 * SMALL_PAGE; done += group) {
        group = min64((bytes - done) / SMALL_PAGE, PAGES_AT_ONCE) * SMALL_PAGE;
        for (int64_t line = 0; line < SMALL_PAGE; line += CACHE_LINE)
            for (int64_t at = done + line; at < done + group; at += SMALL_PAGE)
                move_line(to + at, from + at);
    }
    _Pragma("GCC unroll 2") for (; done < bytes - CACHE_LINE; done += CACHE_LINE) move_line(to + done, from + done);
    move_line(to + bytes - CACHE_LINE, from + bytes - CACHE_LINE);
}

ALWAYS_INLINE void move_lines(char *to, const char *from, int64_t bytes)
{
    for (int64_t at = 0; at < bytes; at += CACHE_LINE)
        move_line(to + at, from + at);
}

ALWAYS_INLINE void through(char *to, char *via, const char *from, int64_t bytes)
{
    int64_t done = 0;
    for (; done + PASSED_AT_ONCE <= bytes; done += PASSED_AT_ONCE) {
        move_lines(to + done, via + done, PASSED_AT_ONCE);
        move_lines(via + done, from + done, PASSED_AT_ONCE);
    }
    copy_bytes(to + done, via + done, bytes - done);
    copy_bytes(via + done, from + done, bytes - done);
}

#define KERNELS(name, direction, target)                                                                            \
    target static void name##_strided(uintptr_t memory, char *packed, int64_t size, const struct axis *blocks,      \
                                      const struct axis *rows)                                                      \
    {                                                                                                               \
        strided(direction, memory, packed, size, blocks, rows);                                                     \
    }                                                                                                               \
    target static void name##_indexed(uintptr_t memory, const int32_t *offsets, char *packed, int64_t pitch,        \
                                      int64_t size, int64_t count)                                                  \
    {                                                                                                               \
        indexed(direction, memory, offsets, packed, pitch, size, count);                                            \
    }                                                                                                               \
    target static void name##_ragged(uintptr_t memory, const int64_t *offsets, const int64_t *starts, char *packed, \
                                     int64_t count)                                                                 \
    {                                                                                                               \
        ragged(direction, memory, offsets, starts, packed, count);                                                  \
    }
#define KERNEL_SET(set, target)                                                                   \
    KERNELS(set##_gather, GATHER, target)                                                         \
    KERNELS(set##_scatter, SCATTER, target)                                                       \
    target static void set##_long_run(char *to, const char *from, int64_t bytes, bool is_distant) \
    {                                                                                             \
        long_run(to, from, bytes, is_distant);                                                    \
    }                                                                                             \
    target static void set##_through(char *to, char *via, const char *from, int64_t bytes)        \
    {                                                                                             \
        through(to, via, from, bytes);                                                            \
    }                                                                                             \
    static const struct copy_kernels set[] = {                                                    \
        [GATHER] = {set##_gather_strided, set##_gather_indexed, set##_gather_ragged},             \
        [SCATTER] = {set##_scatter_strided, set##_scatter_indexed, set##_scatter_ragged},         \
        [SCATTER_PACED] = {paced_strided, set##_scatter_indexed, set##_scatter_ragged},           \
        [WARM] = {warm_strided, warm_indexed, warm_ragged}}

KERNELS(warm, WARM, )
KERNEL_SET(baseline, );
const struct copy_kernels *copy_kernels = baseline;
void (*copy_long_run)(char *to, const char *from, int64_t bytes, bool is_distant) = baseline_long_run;
void (*copy_through)(char *to, char *via, const char *from, int64_t bytes) = baseline_through;

#ifdef __x86_64__
KERNEL_SET(avx2, __attribute__((target("avx2"))));

AT_LOAD void choose_kernels(void)
{
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2")) {
        copy_kernels = avx2;
        copy_long_run = avx2_long_run;
        copy_through = avx2_through;
    }
}
#endif
