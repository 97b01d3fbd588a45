/* The atomic operations that counters and locks are made of, without the general machinery. */
#pragma once
#include "type/op.h"

ALWAYS_INLINE bool is_word_size(int64_t size)
{
    return size == 8 || size == 4;
}

ALWAYS_INLINE bool is_word(const struct type *type)
{
    return type_is_integer(type) && is_word_size(type->size);
}

ALWAYS_INLINE bool is_word_op(enum op_code code)
{
    return code == OP_SUM || code == OP_REPLACE;
}

ALWAYS_INLINE uint64_t load_word(const void *place, int64_t size)
{
    uint64_t wide;
    uint32_t narrow;
    return size == 8 ? (memcpy(&wide, place, 8), wide) : (memcpy(&narrow, place, 4), narrow);
}

ALWAYS_INLINE void store_word(void *place, uint64_t value, int64_t size)
{
    if (size == 8)
        memcpy(place, &value, 8);
    else
        memcpy(place, &(uint32_t){value}, 4);
}

/* These run under the guard, and return the old value. */
ALWAYS_INLINE uint64_t word_update(void *word, enum op_code code, const void *operand, int64_t size)
{
    uint64_t old = load_word(word, size);
    if (code != OP_NO_OP)
        store_word(word, load_word(operand, size) + (code == OP_SUM ? old : 0), size);
    return old;
}

ALWAYS_INLINE uint64_t word_swap_if(void *word, const void *value, const void *expected, int64_t size)
{
    uint64_t old = load_word(word, size);
    if (old == load_word(expected, size))
        store_word(word, load_word(value, size), size);
    return old;
}
