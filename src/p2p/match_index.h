/* A hash table of envelopes, in which equal ones keep their order. */
#pragma once
#include "base/list.h"
#include "base/packet.h"

/* Which fields of an envelope are wildcards. */
enum { WILD_SOURCE = 1, WILD_TAG = 2, WILDCARD_FORMS = 4 };

struct match_index {
    struct list *buckets;
    size_t bucket_count, entry_count;
    ptrdiff_t envelope_offset; /* from an entry's link to its envelope */
    int ignored;               /* fields that count as wildcards, whatever an entry holds */
};

int wildcards_in(struct envelope envelope);
struct envelope with_wildcards(struct envelope envelope, int wildcards);

void match_index_add(struct match_index *index, struct list *link);

static inline void match_index_remove(struct match_index *index, struct list *link)
{
    list_unlink(link);
    index->entry_count--;
}

/* Returns the oldest entry whose key equals `key`, wildcards and all, or NULL. */
struct list *match_index_find(const struct match_index *index, struct envelope key);
