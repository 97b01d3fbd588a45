/* What this process knows of another. A record is made on first use. */
#pragma once
#include "base/meter.h"
#include "object/comm.h"
#include "p2p/protocol.h"
#include "p2p/remote.h"
#include "p2p/route.h"
#include "shm/channel.h"

struct peer {
    /* Sending. */
    int64_t credit;      /* eager bytes that may go before the next grant; one message may overdraw it */
    struct list backlog; /* sends that wait for room or credit, in order */
    struct channel channel;
    struct link *link;    /* where the channel is not open, once something has been sent */
    struct list controls; /* control packets that wait for room; they overtake the backlog, since credit is one */
    struct list pushes;   /* accepted sends with data left to go */
    struct list in_busy;  /* linked while any of the three lists has an entry */
    int64_t blocked_since, spilled_bytes;
    bool is_refusing, has_asked_for_credit;
    bool has_swapped; /* a piece of a push, which counts as its turn */
    struct traffic sent;

    /* Receiving. */
    int64_t owed_credit;
    struct list in_refused;
    struct transfer *filling_receive; /* one of these two takes the next PACKET_MORE */
    struct message *filling_message;
    struct list pulls;          /* rendezvous receives whose data this process could read for itself */
    struct list awaited_writes; /* those of which only the part that the sender writes is missing */
    struct list in_pulling;     /* linked while either list has an entry */
    int64_t turns_left_unread;  /* since a message last found its receive */
    int64_t silent_since;
    int64_t awaited_since, awaited_at; /* the first and last of p2p/vigil.h's looks in a row that found it awaited */
    struct route_chooser routes;

    int process;
    struct guest *guest;  /* of a process of another job, once there is a way to it (p2p/guests.h) */
    int error;            /* 0 until it has failed (p2p/failure.h) */
    char *failure_reason; /* set as soon as its failure is reported */
};

INTERNAL struct peers {
    struct peer **by_process;
    int capacity;
} peers;

struct peer *peer_create(int process);

/* Returns NULL before the first use. */
static inline struct peer *peer_if_known(int process)
{
    return likely(process < peers.capacity) ? peers.by_process[process] : NULL;
}

static inline struct peer *peer_of(int process)
{
    struct peer *peer = peer_if_known(process);
    return likely(peer) ? peer : peer_create(process);
}

static inline struct peer *comm_peer(const struct comm *comm, int rank)
{
    return peer_of(group_process(comm->remote, rank));
}

/* Sends the packet with the first part of `bytes`, which is all of them up to WHOLE_PAYLOAD. Returns the size of
 * that part, or -1 when the transport is full. */
enum { WHOLE_PAYLOAD = SHORT_PAYLOAD };

static inline int64_t peer_transmit(struct peer *peer, struct packet packet, struct cursor *data, int64_t bytes)
{
    if (!channel_is_open(&peer->channel))
        return remote_transmit(peer, &packet, data, bytes);
    return channel_send(&peer->channel, &packet, data, bytes);
}

/* The same for data that stays in place until the peer has answered it, or until remote_take_back. */
static inline int64_t peer_lend(struct peer *peer, struct packet packet, struct cursor *data, int64_t bytes)
{
    if (!channel_is_open(&peer->channel))
        return remote_lend(peer, &packet, data, bytes);
    return channel_send(&peer->channel, &packet, data, bytes);
}

/* Whether it has finalized, so that nothing more needs to reach it. */
static inline bool peer_is_gone(const struct peer *peer)
{
    return channel_is_open(&peer->channel) ? load_relaxed(&peer->channel.area->is_closed) : remote_is_gone(peer);
}
