/* Packets to and from one other process on this host, or this process itself. */
#pragma once
#include "base/list.h"
#include "shm/baton.h"
#include "shm/doorbell.h"
#include "type/cursor.h"

enum fragment_class { FRAGMENT_TINY, FRAGMENT_SMALL, FRAGMENT_MEDIUM, FRAGMENT_LARGE, FRAGMENT_CLASSES };

/* A payload of up to this size always travels in the ring. */
enum { SHORT_PAYLOAD = 256 };

/* shm/shuttle.h */
enum { SHUTTLES_PER_END = 8 }; /* enough for the largest eager message, and no more than stay in a core's cache */
struct shuttles {
    int count, latest; /* how many are in hand, and how many of those brought the latest message */
    uint64_t misses;
    char *in_hand[2 * SHUTTLES_PER_END];
};

struct channel {
    struct ring_writer writer;
    int64_t inline_limit; /* the largest payload that travels in the ring; -1 while the channel is not open */
    struct area *area;    /* the other end's */
    struct batons batons;
    struct shuttles shuttles[FRAGMENT_CLASSES];
    struct ring_reader reader;
    const char *fragments; /* the other end's */

    struct fragment *oldest_lent, *newest_lent; /* fragments that the other end has yet to read */
    int64_t lent_bytes;
    struct list in_borrowers;

    bool may_shuttle;              /* the two ends are different ranks in one segment */
    bool has_sent_back;            /* the shuttle of the record that is being handled */
    bool is_exchanging;            /* the caller's hint that a message is expected while this one goes */
    uint64_t read_at_last_message; /* the reader's position when the last long message had gone */

    int8_t distance_votes;
    uint64_t measured_at; /* the writer's position then */

    enum { CROSS_MEMORY_UNTRIED, CROSS_MEMORY_WORKS, CROSS_MEMORY_DENIED } cross_memory;
    enum { UNWATCHED, WATCHED, COOLING, PINNED } attention;
    uint64_t read_at_last_sweep;
};

void channel_open(struct channel *channel, int local_rank);

/* Leaves the other end's area and fragments for the caller to fill in. */
void channel_open_over(struct channel *channel, struct ring *written, struct ring *read, uint32_t slots);

/* Takes back the fragments that a dead reader holds. */
void channel_abandon(struct channel *channel);

static inline bool channel_is_open(const struct channel *channel)
{
    return channel->inline_limit >= 0;
}

void channel_knock(struct channel *channel);

ALWAYS_INLINE void channel_announce(struct channel *channel)
{
    compiler_barrier();
    if (unlikely(!load_relaxed(&channel->writer.ring->is_watched) || load_relaxed(&channel->area->sleep_state)))
        channel_knock(channel);
}

static inline bool channel_has_inline_room(const struct channel *channel, int64_t bytes)
{
    /* One that is not open has no room. */
    return (bytes <= SLOT_PAYLOAD || bytes <= channel->inline_limit) &&
           ring_has_room(&channel->writer, ring_slots_needed(bytes));
}

ALWAYS_INLINE void fill_slot(struct slot *slot, enum payload_place place, struct packet_words packet,
                             struct cursor *data, int64_t bytes)
{
    cursor_pack(data, slot_payload(slot), bytes);
    slot->bytes = bytes;
    slot->place = place;
    slot_set_packet(slot, packet);
}

/* Sends a record for which there is room. */
ALWAYS_INLINE void channel_send_inline(struct channel *channel, struct packet_words packet, struct cursor *data,
                                       int64_t bytes)
{
    if (bytes <= SLOT_PAYLOAD && unlikely(baton_suits(&channel->batons, &channel->writer))) {
        struct slot *baton = channel->batons.in_hand[--channel->batons.count];
        fill_slot(baton, IN_BATON, packet, data, bytes);
        baton_publish(&channel->writer, baton);
    } else {
        struct slot *slot = ring_next_slot(&channel->writer);
        fill_slot(slot, IN_RING, packet, data, bytes);
        ring_publish(&channel->writer, slot, ring_slots_needed(bytes));
    }
    channel_announce(channel);
}

/* Returns the next record, or NULL. */
static inline const struct slot *channel_peek(const struct channel *channel)
{
    const struct slot *slot = ring_peek(&channel->reader);
    if (slot)
        return slot;
    ring_poll_payload(&channel->reader);
    return baton_peek(&channel->reader, &channel->writer);
}

/* Sends the packet with the first part of `bytes`, which is all of them up to SHORT_PAYLOAD. Returns the size of that
 * part, or -1 when there is no room. */
int64_t channel_send(struct channel *channel, const struct packet *packet, struct cursor *data, int64_t bytes);

/* Returns false, having done nothing, unless all of `bytes` can go now. Pieces after the first go with `more`. */
bool channel_send_whole(struct channel *channel, const struct packet *first, const struct packet *more,
                        struct cursor *data, int64_t bytes);

/* The handler of a record may write a payload of its own over the one that it has read, and send that. It pays only
 * between cores that share a cache. */
bool channel_can_send_back(struct channel *channel);
void channel_send_back(struct channel *channel, const struct packet *packet, int64_t bytes);

/* Whether long messages like this one go both ways, so that there is a shuttle for it. */
bool channel_is_answered_in_kind(const struct channel *channel, const struct cursor *data, int64_t bytes);

static inline const void *channel_payload(const struct channel *channel, const struct slot *slot)
{
    return likely(slot->place <= IN_BATON) ? slot_payload(slot) : channel->fragments + slot->outside.offset;
}

/* Unpacks a payload that is long or has a type, in the way that suits the record being handled, if there is one. */
void channel_unpack(const struct channel *channel, struct cursor *data, const char *payload, int64_t bytes,
                    bool is_followed);

void channel_return_credits(struct channel *channel);

void channel_consume_large(struct channel *channel, const struct slot *slot);

static inline void channel_consume_slots(struct channel *channel, int64_t count)
{
    struct ring_reader *reader = &channel->reader;
    reader->next += count;
    if (unlikely(reader->next - reader->told > reader->mask / 4))
        channel_return_credits(channel);
}

/* Gives back the record that channel_peek returned. */
static inline void channel_consume(struct channel *channel, const struct slot *slot)
{
    if (likely(slot->bytes <= SLOT_PAYLOAD) && likely(slot->place == IN_RING)) {
        channel_consume_slots(channel, 1);
    } else if (slot->place == IN_BATON) {
        baton_keep(&channel->batons, slot);
        channel_consume_slots(channel, 1);
    } else {
        channel_consume_large(channel, slot);
    }
}
