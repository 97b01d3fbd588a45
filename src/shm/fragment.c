#include "shm/fragment.h"

#include "shm/distance.h"

/* Enough to keep both cores copying, and little enough to stay in their caches. */
#define CHANNEL_SHARE (1 * MIB)
/* Below this a pool grows rather than reuse a fragment. One that has left the reader's own cache is filled faster. */
#define WORKING_SET (segment.is_crowded ? 256 * KIB : 2 * MIB)

static struct fragment_pool {
    int64_t made_bytes;
    struct fragment *free, *last_free; /* the longest unused first */
} pools[FRAGMENT_CLASSES];

static uint32_t used_space;
static struct list borrowers = LIST_INIT(borrowers);

static void reclaim(struct channel *channel)
{
    uint64_t consumed = distance_reload_credits(channel);
    for (struct fragment *fragment; (fragment = channel->oldest_lent) && fragment->position < consumed;) {
        struct fragment_pool *pool = &pools[fragment->class];
        channel->oldest_lent = fragment->next;
        channel->lent_bytes -= fragment_size(fragment->class);
        fragment->next = NULL;
        *(pool->free ? &pool->last_free->next : &pool->free) = fragment;
        pool->last_free = fragment;
    }
    if (!channel->oldest_lent)
        list_remove(&channel->in_borrowers);
}

static void refill(enum fragment_class class)
{
    struct fragment_pool *pool = &pools[class];
    if (pool->made_bytes >= WORKING_SET) {
        list_for_each (channel, &borrowers, struct channel, in_borrowers) {
            reclaim(channel);
            if (pool->free)
                return;
        }
    }
    if (pool->made_bytes >= FRAGMENT_SPACE / (int64_t)ARRAY_LENGTH(pools))
        return;
    pool->free = pool->last_free = must_allocate(sizeof *pool->free);
    *pool->free = (struct fragment){.offset = used_space, .class = class};
    used_space += fragment_size(class);
    pool->made_bytes += fragment_size(class);
}

const struct fragment *fragment_lend(struct channel *channel, enum fragment_class class)
{
    struct fragment_pool *pool = &pools[class];
    if (channel->lent_bytes >= CHANNEL_SHARE)
        reclaim(channel);
    if (channel->lent_bytes >= CHANNEL_SHARE)
        return NULL;
    if (!pool->free)
        refill(class);
    struct fragment *fragment = pool->free;
    if (!fragment)
        return NULL;
    pool->free = fragment->next;
    fragment->next = NULL;
    fragment->position = channel->writer.next;
    if (channel->oldest_lent) {
        channel->newest_lent->next = fragment;
    } else {
        channel->oldest_lent = fragment;
        list_append(&borrowers, &channel->in_borrowers);
    }
    channel->newest_lent = fragment;
    channel->lent_bytes += fragment_size(fragment->class);
    return fragment;
}

void fragment_take_all_back(struct channel *channel)
{
    channel_abandon(channel);
    if (channel->oldest_lent)
        reclaim(channel);
}
