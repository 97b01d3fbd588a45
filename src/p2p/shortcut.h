/* Taking a message straight from the head of a neighbour's ring, with no request. It is for traffic that no posted
 * receive can be waiting for. */
#pragma once
#include "base/lock.h"
#include "p2p/crowding.h"
#include "p2p/outbox.h"
#include "p2p/progress.h"
#include "p2p/receive.h"

#define SHORTCUT_LIMIT (8 * KIB)

/* A rank that is given its turn runs with cold caches and predictors, so a look at one ring costs far less than a
 * round of progress. It also leaves the other rings' messages where they are until their receives come. */
enum { SHORTCUT_YIELDS = 4 };
enum { SHORTCUTS_PER_PROGRESS = 64 };

static inline const struct slot *shortcut_linger(struct peer *peer, const struct envelope *envelope)
{
    const struct slot *slot = NULL;
    if (!list_is_empty(&busy_peers))
        return NULL;
    for (int spins = 4 * crowding_spins(); spins > 0 && !slot && !lock_is_wanted(); spins--)
        slot = channel_peek(&peer->channel);
    for (int yields = 0; !slot && segment.is_crowded && yields < SHORTCUT_YIELDS; yields++) {
        crowding_yield();
        /* Another thread may have read the ring meanwhile. */
        if (!channel_is_open(&peer->channel) || unexpected_find(envelope))
            return NULL;
        slot = channel_peek(&peer->channel);
    }
    return slot;
}

/* Returns the record if it is next, whole, and of a size between the two. To linger may release the lock. */
ALWAYS_INLINE const struct slot *shortcut_find(struct peer *peer, struct envelope envelope, int64_t fewest_bytes,
                                               int64_t most_bytes, bool lingers)
{
    if (!channel_is_open(&peer->channel) || fewest_bytes > SHORTCUT_LIMIT || unexpected_find(&envelope))
        return NULL;
    const struct slot *slot = channel_peek(&peer->channel);
    if (!slot && !(lingers && (slot = shortcut_linger(peer, &envelope))))
        return NULL;
    const struct packet *packet = &slot->packet;
    return packet->kind == PACKET_EAGER && envelope_matches(&envelope, &packet->envelope) &&
                   packet->length == slot->bytes && slot->bytes >= fewest_bytes && slot->bytes <= most_bytes &&
                   !packet->ticket
               ? slot
               : NULL;
}

ALWAYS_INLINE void shortcut_consume(struct peer *peer, const struct slot *slot)
{
    int64_t bytes = slot->bytes;
    progress_activity++;
    channel_consume(&peer->channel, slot);
    credit_note_arrival(peer, bytes);
}

/* A run of calls that all take shortcuts must not starve other traffic. */
static inline void shortcut_end_call(void)
{
    static unsigned calls;
    if (unlikely(++calls % SHORTCUTS_PER_PROGRESS == 0))
        progress();
}
