/* Guests are the processes of other jobs. Those on this host share memory with this one, and the rest get a link. */
#pragma once
#include "net/card.h"
#include "p2p/peer.h"

/* How to reach a process. It may travel, and holds no secret. */
struct contact {
    uint64_t place, door;   /* shm/door.h; the door is 0 where the process shares no memory */
    struct card card;       /* has no addresses until the process listens on the network */
    uint64_t public_key[4]; /* X25519; zeros until then too */
};

static inline bool contacts_share_memory(const struct contact *a, const struct contact *b)
{
    return a->door && b->door && a->place == b->place;
}

/* From the first call on, guests can reach this process. */
const struct contact *guests_own_contact(void);

/* Returns the process's peer. That is all it does for a process of this job. Without `port_key`, the two get a key of
 * their own once each has noted the other's contact. */
struct peer *guests_note_contact(int process, const struct contact *contact, const struct key *port_key);

/* For the first packet to a guest. Returns its link, or else NULL, and its channel opens when it has answered. */
struct link *guest_connect(struct peer *peer);

/* Whether it is a guest that shares memory with this process, or will when they first talk. */
bool guest_is_neighbour(const struct peer *peer);

/* Whether a guest that shared memory has finalized or died. */
bool guest_has_left(const struct peer *peer);

/* Forgets a link that has never come up, with all that waits in it. */
void guest_stop_trying(struct peer *peer);

void guests_close(void);
