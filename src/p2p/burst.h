/* Matching a run of one-line messages, with the ring's state in registers. */
#pragma once
#include "p2p/peer.h"

ALWAYS_INLINE bool is_small_and_whole(const struct slot *slot)
{
    return slot->bytes <= SLOT_PAYLOAD && slot->place == IN_RING &&
           slot->packet.last_word == packet_last_word(PACKET_EAGER, slot->bytes, 0);
}

/* Takes such records from `slot` on, for as long as each is simple to match. Returns the record that it stopped at, or
 * NULL. */
const struct slot *burst_drain(struct peer *peer, const struct slot *slot);
