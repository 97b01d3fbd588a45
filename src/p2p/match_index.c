#include "p2p/match_index.h"

#include "base/memory.h"

static struct envelope key_of(const struct match_index *index, const struct list *link)
{
    return with_wildcards((const struct envelope *)((const char *)link + index->envelope_offset), index->ignored);
}

/* Consecutive tags fall in consecutive buckets, which is kind to the cache, and their high bits still count. */
static struct list *bucket_of(const struct match_index *index, struct envelope key)
{
    uint64_t rest = key.context + (uint32_t)key.source + ((uint64_t)((uint32_t)key.tag >> 6) << 32);
    return &index->buckets[((rest * 0x9e3779b97f4a7c15U >> 32) + (uint32_t)key.tag) & (index->bucket_count - 1)];
}

static void grow(struct match_index *index)
{
    struct list *old = index->buckets;
    size_t old_count = index->bucket_count;
    index->bucket_count = old_count ? old_count * 4 : 64;
    index->buckets = must_reallocate(NULL, index->bucket_count * sizeof *old);
    for (size_t i = 0; i < index->bucket_count; i++)
        list_init(&index->buckets[i]);
    for (size_t i = 0; i < old_count; i++) {
        for (struct list *link = old[i].next, *next; link != &old[i]; link = next) {
            next = link->next;
            list_append(bucket_of(index, key_of(index, link)), link);
        }
    }
    free(old);
}

void match_index_add(struct match_index *index, struct list *link)
{
    if (unlikely(index->entry_count++ >= index->bucket_count))
        grow(index);
    list_append(bucket_of(index, key_of(index, link)), link);
}

struct list *match_index_find(const struct match_index *index, struct envelope key)
{
    if (index->entry_count == 0)
        return NULL;
    struct list *bucket = bucket_of(index, key);
    for (struct list *link = bucket->next; link != bucket; link = link->next) {
        struct envelope other = key_of(index, link);
        if (other.tag == key.tag && other.source == key.source && other.context == key.context)
            return link;
    }
    return NULL;
}
