/* Starting a send. */
#pragma once
#include "p2p/credit.h"
#include "p2p/transfer.h"

static inline bool may_send_eagerly(const struct peer *peer)
{
    return peer->credit > 0 && list_is_empty(&peer->backlog);
}

static inline void note_eager_send(struct peer *peer, int64_t bytes)
{
    peer->credit -= bytes + MESSAGE_OVERHEAD;
    meter_note_send(&peer->sent, bytes);
}

ALWAYS_INLINE bool send_in_ring(struct peer *peer, struct envelope envelope, struct cursor data, int64_t bytes)
{
    if (unlikely(!channel_has_inline_room(&peer->channel, bytes) || !may_send_eagerly(peer)))
        return false;
    struct packet_words packet = {envelope.context, envelope_second_word(envelope.source, envelope.tag),
                                  packet_last_word(PACKET_EAGER, bytes, 0)};
    channel_send_inline(&peer->channel, packet, &data, bytes);
    note_eager_send(peer, bytes);
    return true;
}

/* These send a message with no request, and return false, having done nothing, where that will not do. The first takes
 * one that fits a slot, and makes no call. The second takes any that a channel has room for, or that joins a burst on
 * the network. */
ALWAYS_INLINE bool send_at_once(struct peer *peer, struct envelope envelope, struct cursor data, int64_t bytes)
{
    return likely((uint64_t)bytes <= SLOT_PAYLOAD && !data.type) && send_in_ring(peer, envelope, data, bytes);
}

bool send_without_request(struct peer *peer, struct envelope envelope, char *base, struct type *type, int64_t bytes);

static inline struct envelope comm_envelope(const struct comm *comm, enum context_lane lane, int source, int tag)
{
    return (struct envelope){comm->context + lane, source, tag};
}

/* Starts a transfer that transfer_init has set up. It may be complete on return. */
void send_start(struct transfer *send, struct peer *peer, bool is_synchronous);

/* Makes, but does not start, a send of a packed copy of all the data.
 * Returns NULL when memory has run out. */
struct transfer *send_copy(struct peer *peer, struct envelope envelope, struct cursor data, int64_t bytes);
void send_free_copy(struct transfer *copy);

/* Sends a copy of a small message of Ferry's own. */
void send_and_forget(struct peer *peer, struct envelope envelope, const void *bytes, int64_t count);

void send_complete(struct transfer *send);
void send_cancel(struct transfer *send);
