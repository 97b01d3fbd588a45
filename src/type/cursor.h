/* A position in the packed form of a typed buffer. To seek, set `position`. Callers keep within their count. */
#pragma once
#include "type/copy.h"
#include "type/type.h"

struct cursor {
    char *base;
    struct type *type; /* NULL where the bytes lie in order at `base`; the cursor holds no reference */
    int64_t position;
};

static inline struct cursor cursor_over_bytes(const void *bytes)
{
    return (struct cursor){.base = (char *)bytes};
}

static inline struct cursor cursor_over(const void *buffer, int64_t count, struct type *type)
{
    if (likely(type->is_dense) || (count == 1 && type->is_contiguous))
        return cursor_over_bytes((const void *)((uintptr_t)buffer + type->true_lb));
    return (struct cursor){.base = (char *)buffer, .type = type};
}

/* For contiguous data. */
static inline char *cursor_address(const struct cursor *cursor)
{
    return (char *)((uintptr_t)cursor->base + cursor->position);
}

/* These take the cursor's fields, so that a cursor on a fast path can stay in registers. */
void type_gather(struct type *type, const char *base, int64_t position, void *packed, int64_t bytes);
void type_scatter(struct type *type, char *base, int64_t position, const void *packed, int64_t bytes);

/* Prefetches the lines that hold a stretch. They need not be mapped. */
enum { MOST_WARMED_BYTES = 4096 };
void type_warm(struct type *type, char *base, int64_t position, int64_t bytes);

/* These move the cursor on. */
ALWAYS_INLINE void cursor_pack(struct cursor *cursor, void *packed, int64_t bytes)
{
    if (likely(!cursor->type))
        copy_payload(packed, cursor_address(cursor), bytes);
    else
        type_gather(cursor->type, cursor->base, cursor->position, packed, bytes);
    cursor->position += bytes;
}

ALWAYS_INLINE void cursor_unpack(struct cursor *cursor, const void *packed, int64_t bytes)
{
    if (likely(!cursor->type))
        copy_payload(cursor_address(cursor), packed, bytes);
    else
        type_scatter(cursor->type, cursor->base, cursor->position, packed, bytes);
    cursor->position += bytes;
}

void cursor_copy(struct cursor *to, struct cursor *from, int64_t bytes);

/* Lists the runs that hold the next `bytes`, or as many as fit, and moves past them. Returns how many it listed.
 * Offsets are from the cursor's base, and runs that adjoin are listed as one. */
int cursor_runs(struct cursor *cursor, int64_t bytes, struct run *runs, int capacity);
