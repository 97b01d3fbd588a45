#include "p2p/burst.h"

#include "p2p/progress.h"
#include "p2p/receive.h"

/* A reader on the writer's heels takes away the lines that it is about to fill, which slows both. So one that has
 * caught up with a stream, and is far from done, lets it get ahead again. */
enum { SHORTEST_STREAM = 4, PAUSES_FOR_A_LEAD = 20 };

static bool has_deep_queue(void)
{
    return posted.index.entry_count > MANY_RECEIVES || budget.kept_bytes > (int64_t)MANY_RECEIVES * MESSAGE_OVERHEAD;
}

/* The bound is for the compiler. */
ALWAYS_INLINE int64_t payload_size(const struct slot *slot)
{
    return min64(slot->bytes, SLOT_PAYLOAD);
}

/* The slots ahead may hold no records at all, which costs only a useless prefetch. */
ALWAYS_INLINE bool keep(struct peer *peer, const struct slot *slot)
{
    if (context_is_retired(slot->packet.envelope.context))
        return false;
    unexpected_add_small(peer, &slot->packet, slot->payload, payload_size(slot), &slot[2].packet.envelope);
    return true;
}

/* While no posted receive is indexed. */
ALWAYS_INLINE bool take_by_list(struct peer *peer, const struct slot *slot)
{
    struct transfer *receive = posted_oldest_if_matching(&slot->packet.envelope);
    if (!receive)
        return posted_has_one_at_most() && keep(peer, slot);
    if (payload_size(slot) > receive->bytes)
        return false;
    list_unlink(&receive->link);
    receive_whole(receive, peer, &slot->packet.envelope, slot->payload, payload_size(slot));
    return true;
}

/* While every posted receive is indexed, and none has a wildcard. */
ALWAYS_INLINE bool take_by_index(struct peer *peer, const struct slot *slot)
{
    if (posted.index.entry_count > MANY_RECEIVES) {
        match_index_prefetch_bucket(&posted.index, slot[2].packet.envelope);
        match_index_prefetch_entry(&posted.index, slot[1].packet.envelope, 0);
    }
    struct transfer *receive = posted_find_exact(&slot->packet.envelope);
    if (!receive)
        return keep(peer, slot);
    if (payload_size(slot) > receive->bytes)
        return false;
    posted_remove_exact(receive);
    receive_whole(receive, peer, &slot->packet.envelope, slot->payload, payload_size(slot));
    return true;
}

ALWAYS_INLINE const struct slot *drain_with(bool (*take)(struct peer *peer, const struct slot *slot), struct peer *peer,
                                            const struct slot *slot)
{
    struct channel *channel = &peer->channel;
    struct ring_reader reader = channel->reader;
    uint64_t end = reader.next + reader.mask / 4;
    int64_t payload_bytes = 0;
    while (slot && reader.next != end && is_small_and_whole(slot) && take(peer, slot)) {
        payload_bytes += slot->bytes;
        reader.next++;
        /* The writer is ahead, so the line will not have to be taken away again. */
        __builtin_prefetch(slot + LOOK_AHEAD);
        slot = progress_has_satisfied ? NULL : ring_peek(&reader);
    }
    int64_t count = (int64_t)(reader.next - channel->reader.next);
    progress_activity += count;
    channel_consume_slots(channel, count);
    credit_note_arrival(peer, payload_bytes + (count - 1) * MESSAGE_OVERHEAD);
    if (!slot && !progress_has_satisfied && count >= SHORTEST_STREAM && has_deep_queue())
        for (int i = 0; i < PAUSES_FOR_A_LEAD; i++)
            cpu_relax();
    return slot;
}

const struct slot *burst_drain(struct peer *peer, const struct slot *slot)
{
    if (posted.index.entry_count == 0)
        return drain_with(take_by_list, peer, slot);
    bool are_all_exact = list_is_empty(&posted.recent) && posted.indexed_by_form[0] == posted.index.entry_count;
    return are_all_exact ? drain_with(take_by_index, peer, slot) : slot;
}
