/* What waits to go to each peer because the transport was full, or credit was short. */
#pragma once
#include "p2p/posted.h"
#include "p2p/rendezvous.h"

/* The peers that anything waits for. */
INTERNAL struct list busy_peers;

/* Before each message: how best to send it depends on whether another is expected meanwhile. */
static inline void outbox_note_exchange(struct peer *peer)
{
    peer->channel.is_exchanging = posted_has_any() || rendezvous_receives > 0;
}

/* Sends a packet with up to WHOLE_PAYLOAD bytes, now or as soon as there is room. These keep their order. They
 * may come between the pieces of a message, so none is itself a message. */
void outbox_send_control(struct peer *peer, struct packet packet, const void *payload, int64_t bytes);

/* Sends what it can of a new message, and queues the rest behind those before it. */
void outbox_add_send(struct transfer *send);

void outbox_add_push(struct transfer *send);

/* Small sends that went as offers for lack of credit wait for their receives, even once credit is back. */
bool outbox_has_refused_sends(void);
void outbox_finish_refused_sends(void);

/* Returns whether anything moved. */
bool outbox_pump(void);

/* Fails or drops all that waits for a peer that has failed. */
void outbox_abandon(struct peer *peer);

/* Whether all is with the transports, but for what goes to peers that have left. */
bool outbox_is_flushed(void);
