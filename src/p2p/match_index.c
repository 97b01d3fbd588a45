#include "p2p/match_index.h"

#include "base/memory.h"

void match_index_grow(struct match_index *index, struct keying keying)
{
    struct list *old = index->buckets;
    size_t old_count = index->bucket_count;
    index->bucket_count = old_count ? old_count * 2 : 64;
    index->buckets = must_reallocate(NULL, index->bucket_count * sizeof *old);
    for (size_t i = 0; i < index->bucket_count; i++)
        list_init(&index->buckets[i]);
    for (size_t i = 0; i < old_count; i++) {
        for (struct list *link = old[i].next, *next; link != &old[i]; link = next) {
            next = link->next;
            list_append(bucket_of(index, key_of(link, keying)), link);
        }
    }
    free(old);
}
