/* Starting a receive, and matching what arrives. */
#pragma once
#include "p2p/credit.h"
#include "p2p/failure.h"
#include "p2p/posted.h"
#include "p2p/unexpected.h"

/* Gives a receive a message that is out of the unexpected queue, and frees the message. */
void receive_claim(struct transfer *receive, struct message *message);

/* Starts a transfer that transfer_init has set up with this pattern. It may be complete on return. */
ALWAYS_INLINE void receive_start_matching(struct transfer *receive, struct envelope pattern)
{
    struct message *message;
    if (likely(list_is_empty(&unexpected_arrivals)))
        posted_add(receive);
    else if ((message = unexpected_deliver(receive, pattern)))
        receive_claim(receive, message);
}

/* The same where a process may have failed. */
ALWAYS_INLINE void receive_start(struct transfer *receive)
{
    if (likely(!failures.any) || !failure_refuses_receive(receive))
        receive_start_matching(receive, receive->envelope);
}

/* Where the payload of the peer's next packet belongs, a PACKET_EAGER or PACKET_MORE, or NULL if it cannot just be
 * written there. The former takes its receive at once, so that nothing else can end that while it is written to. */
void *receive_place(struct peer *peer, const struct packet *packet, int64_t bytes);

void receive_cancel(struct transfer *receive);

/* Drops the messages that wait on a communicator that is being freed, and those that come later. */
void receive_retire_context(uint64_t context);

/* `receive` is the one that the packet matched, or NULL. */
void receive_eager_slowly(struct peer *peer, struct transfer *receive, const struct packet *packet, const void *payload,
                          int64_t bytes);

ALWAYS_INLINE void receive_whole(struct transfer *receive, const struct peer *from, const struct envelope *envelope,
                                 const void *payload, int64_t bytes)
{
    receive->envelope = *envelope;
    receive->message_bytes = bytes;
    transfer_store(receive, from, payload, bytes);
    transfer_complete(receive);
}

ALWAYS_INLINE void receive_eager_into(struct peer *peer, struct transfer *receive, const struct packet *packet,
                                      const void *payload, int64_t bytes)
{
    credit_note_arrival(peer, packet->length);
    if (unlikely(!receive || packet->length != bytes || bytes > receive->bytes || packet->ticket)) {
        receive_eager_slowly(peer, receive, packet, payload, bytes);
        return;
    }
    receive_whole(receive, peer, &packet->envelope, payload, bytes);
}

ALWAYS_INLINE void receive_eager(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    receive_eager_into(peer, posted_take(&packet->envelope), packet, payload, bytes);
}
