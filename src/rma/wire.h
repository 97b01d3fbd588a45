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
#include "rma/recovery.h"

union verb {
    struct {
        uint32_t action : 3, code : 4, element : 15; /* a type's number */
        uint32_t wants_answer : 1;
        uint32_t has_type : 1;
    };
    uint32_t bits;
};

struct type_notice {
    int64_t count, description_bytes;
};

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
    *rank = likely(win) ? group_rank_of(win->comm->local, peer->process) : MPI_UNDEFINED;
    return likely(*rank != MPI_UNDEFINED) ? win : NULL;
}
