/* Taking a message straight from the head of a neighbour's ring, with no request. It is for traffic that no posted
 * receive can be waiting for. */
#pragma once
#include "base/lock.h"
#include "p2p/crowding.h"
#include "p2p/outbox.h"
#include "p2p/progress.h"
#include "p2p/receive.h"

#define SHORTCUT_LIMIT (8 * KIB)

/* Returns the record if it is next, whole, and of just that size. May wait a moment for it, and keeps the lock. */
ALWAYS_INLINE const struct slot *shortcut_find(struct peer *peer, struct envelope envelope, int64_t bytes, bool lingers)
{
    if (!channel_is_open(&peer->channel) || bytes > SHORTCUT_LIMIT || unexpected_find(&envelope))
        return NULL;
    const struct slot *slot;
    for (int spins = lingers && list_is_empty(&busy_peers) ? 4 * crowding_spins() : 0;
         !(slot = ring_peek(&peer->channel.reader)); spins--)
        if (spins <= 0 || lock_is_wanted())
            return NULL;
    const struct packet *packet = &slot->packet;
    return packet->kind == PACKET_EAGER && packet->envelope.context == envelope.context &&
                   packet->envelope.source == envelope.source && packet->envelope.tag == envelope.tag &&
                   packet->length == bytes && slot->bytes == bytes && !packet->ticket
               ? slot
               : NULL;
}

ALWAYS_INLINE void shortcut_consume(struct peer *peer, const struct slot *slot)
{
    int64_t bytes = slot->bytes;
    channel_consume(&peer->channel, slot);
    credit_note_arrival(peer, bytes);
}
