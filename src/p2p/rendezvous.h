/* Large messages. The sender pushes data from the front, so that both cores copy at once. If it falls silent, the
 * receiver pulls from the back by cross-memory attach. They need not agree on where they meet: bytes that come twice
 * are the same bytes, because the sender keeps its buffer until it hears PACKET_FINISHED.
 *
 * Where p2p/route.h finds it faster, the sender writes the front half into the receiver's buffer instead. On a
 * crowded host it writes most of it, if the receiver has other long messages coming and none going. The receiver
 * takes that part over too if the sender stays silent. */
#pragma once
#include "p2p/transfer.h"

/* The peers that there is something to pull from. */
INTERNAL struct list pulling_peers;

/* How many receives are matched, and wait for their data. */
INTERNAL int64_t rendezvous_receives;

/* These return false when the transport is full. */
bool rendezvous_offer(struct transfer *send);
bool rendezvous_push(struct transfer *send);

void rendezvous_accept(struct transfer *receive, uint32_t sender_ticket, uintptr_t address);

/* Fails the receives that wait for data from a peer that has failed. */
void rendezvous_abandon(struct peer *peer);

/* Where the payload of a PACKET_DATA belongs, or NULL if it cannot just be written there. */
void *rendezvous_place(const struct peer *peer, const struct packet *packet, int64_t bytes);

/* Pulls a piece from each sender that has fallen silent. Returns whether there was one. */
bool rendezvous_pull(void);
