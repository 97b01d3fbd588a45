/* A hash table of envelopes, in which equal ones keep their order. */
#pragma once
#include "base/list.h"
#include "base/packet.h"

#include <mpi.h>

/* Which fields of an envelope are wildcards. 0 is the exact form. */
enum { WILD_SOURCE = 1, WILD_TAG = 2, WILDCARD_FORMS = 4 };

struct match_index {
    struct list *buckets;
    size_t bucket_count, entry_count;
};

/* How to get an entry's key. Callers pass constants, for which the functions below are compiled. */
struct keying {
    ptrdiff_t envelope_offset; /* from the entry's link */
    int ignored;               /* fields that count as wildcards, whatever the entry holds */
};

static inline int wildcards_in(const struct envelope *envelope)
{
    return (envelope->source == MPI_ANY_SOURCE ? WILD_SOURCE : 0) | (envelope->tag == MPI_ANY_TAG ? WILD_TAG : 0);
}

static inline struct envelope with_wildcards(const struct envelope *envelope, int wildcards)
{
    return (struct envelope){envelope->context, wildcards & WILD_SOURCE ? MPI_ANY_SOURCE : envelope->source,
                             wildcards & WILD_TAG ? MPI_ANY_TAG : envelope->tag};
}

ALWAYS_INLINE struct envelope key_of(const struct list *link, struct keying keying)
{
    return with_wildcards((const struct envelope *)((const char *)link + keying.envelope_offset), keying.ignored);
}

/* Consecutive tags fall in consecutive buckets, which is kind to the cache and keeps them from colliding. Bits
 * beyond the table's size are hashed, so that tags in wide steps spread too. */
ALWAYS_INLINE struct list *bucket_after(const struct match_index *index, struct envelope key, int tags)
{
    size_t mask = index->bucket_count - 1;
    uint64_t rest = key.context + (uint32_t)key.source + (((uint32_t)key.tag & ~mask) << 24);
    rest *= 0x9e3779b97f4a7c15U;
    return &index->buckets[((rest >> 32) + (rest >> 50) + (uint32_t)key.tag + tags) & mask];
}

ALWAYS_INLINE struct list *bucket_of(const struct match_index *index, struct envelope key)
{
    return bucket_after(index, key, 0);
}

/* A large index is slow only because its buckets and entries are far apart. These fetch them ahead of a search. */
ALWAYS_INLINE void match_index_prefetch_bucket(const struct match_index *index, struct envelope key)
{
    __builtin_prefetch(bucket_of(index, key));
}

ALWAYS_INLINE void match_index_prefetch_entry(const struct match_index *index, struct envelope key, int tags_ahead)
{
    const char *link = (const char *)bucket_after(index, key, tags_ahead)->next;
    __builtin_prefetch(link);
    __builtin_prefetch(link + CACHE_LINE);
}

void match_index_grow(struct match_index *index, struct keying keying);

ALWAYS_INLINE void match_index_add(struct match_index *index, struct list *link, struct keying keying)
{
    if (unlikely(index->entry_count++ >= index->bucket_count))
        match_index_grow(index, keying);
    list_append(bucket_of(index, key_of(link, keying)), link);
}

static inline void match_index_remove(struct match_index *index, struct list *link)
{
    list_unlink(link);
    index->entry_count--;
}

/* Returns the oldest entry whose key equals `key`, wildcards and all, or NULL. The index must not be empty. */
ALWAYS_INLINE struct list *match_index_find(const struct match_index *index, struct envelope key, struct keying keying)
{
    struct list *bucket = bucket_of(index, key);
    for (struct list *link = bucket->next; link != bucket; link = link->next) {
        struct envelope other = key_of(link, keying);
        if (other.tag == key.tag && other.source == key.source && other.context == key.context)
            return link;
    }
    return NULL;
}
