/* Starting a send. */
#pragma once
#include "p2p/credit.h"
#include "p2p/transfer.h"

/* Writes a small message straight into the ring. Returns false, having done nothing, where that will not do. */
ALWAYS_INLINE bool send_at_once(struct peer *peer, struct envelope envelope, struct cursor data, int64_t bytes)
{
    if (unlikely(!channel_has_inline_room(&peer->channel, bytes) || peer->credit <= 0 ||
                 !list_is_empty(&peer->backlog)))
        return false;
    peer->credit -= bytes + MESSAGE_OVERHEAD;
    struct slot *slot = channel_fill_inline(&peer->channel, &data, bytes);
    slot->packet.envelope.context = envelope.context;
    slot->packet.envelope.source = envelope.source;
    slot->packet.envelope.tag = envelope.tag;
    slot->packet.kind = PACKET_EAGER;
    slot->packet.length = bytes;
    slot->packet.ticket = 0;
    channel_publish(&peer->channel, slot, ring_slots_needed(bytes));
    meter_note_send(&peer->sent, bytes);
    return true;
}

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
