/* The packets of windows. In each, the ticket is the window's id at the receiver.
 *
 *   REQUEST    words: the offset and the bytes; length: a union verb. Its payload starts the data, or is a struct
 * type_notice. MORE       the next bytes of the last request: the description of its datatype, if it has one, and then
 * the data ANSWER     words: the number of a request, which is done, as all before it are; length: its error. One that
 * fetches is done only when its answers have brought all its bytes. LOCK       words: an enum lock_request, the attempt
 *   LOCKED     words: the lock's rank, the attempt; length: an enum lock_outcome
 *   GOODBYE    words: the sender's id for the window, and whether it wants an answer
 *   UNLOCK, POST, COMPLETE
 *
 * Both ends count the requests, from 1. One that is cut short by the next has been taken over by its origin. */
#pragma once
#include "p2p/outbox.h"
#include "rma/access.h"
#include "rma/recovery.h"

union verb {
    struct {
        uint32_t action : 3, code : 4, element : 15; /* a type's number */
        uint32_t wants_answer : 1;
        uint32_t has_type : 1;
    };
    uint32_t bits;
};

ALWAYS_INLINE union verb verb_of(enum action action, enum op_code code, const struct type *element)
{
    return (union verb){{action, code, element->number}};
}

struct type_notice {
    int64_t count, description_bytes;
};

/* Writes a packet straight into a neighbour's ring, field by field. Returns false where there is no room. */
ALWAYS_INLINE bool wire_send_at_once(struct channel *channel, struct packet packet, const void *payload, int64_t bytes)
{
    if (unlikely(!channel_has_inline_room(channel, bytes)))
        return false;
    struct packet_words words = {packet.words[0], packet.words[1],
                                 packet_last_word(packet.kind, packet.length, packet.ticket)};
    channel_send_inline(channel, words, &(struct cursor){.base = (char *)payload}, bytes);
    return true;
}

static inline void wire_notify(struct win *win, int rank, struct packet packet)
{
    packet.ticket = win->targets[rank].window_id;
    if (likely(!window_rank_failure(win, rank)))
        outbox_send_control(comm_peer(win->comm, rank), packet, NULL, 0);
}

/* Finds a packet's window and the rank of its sender. Returns NULL for one that has outlived its window. */
static inline struct win *wire_window(const struct peer *peer, const struct packet *packet, int *rank)
{
    struct win *win = window_by_id(packet->ticket);
    if (unlikely(!win))
        return NULL;
    if (unlikely(win->last_sender != peer)) {
        win->last_sender = peer;
        win->last_sender_rank = group_rank_of(win->comm->local, peer->process);
    }
    *rank = win->last_sender_rank;
    return likely(*rank != MPI_UNDEFINED) ? win : NULL;
}
