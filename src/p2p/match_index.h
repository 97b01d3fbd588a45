/* A hash table of envelopes, in which equal ones keep their order. */
#pragma once
#include "base/list.h"
#include "base/packet.h"

#include <mpi.h>

/* Which fields of an envelope are wildcards. */
enum { WILD_SOURCE = 1, WILD_TAG = 2, WILDCARD_FORMS = 4 };

struct match_index {
    struct list *buckets;
    size_t bucket_count, entry_count;
    ptrdiff_t envelope_offset; /* from an entry's link to its envelope */
    int ignored;               /* fields that count as wildcards, whatever an entry holds */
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

void match_index_add(struct match_index *index, struct list *link);

static inline void match_index_remove(struct match_index *index, struct list *link)
{
    list_unlink(link);
    index->entry_count--;
}

/* Returns the oldest entry whose key equals `key`, wildcards and all, or NULL. */
struct list *match_index_find(const struct match_index *index, struct envelope key);
