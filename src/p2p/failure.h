/* Failed peers and revoked communicators, and what becomes of the operations that they stand in the way of.
 *
 * A failure ends the transfers with that peer, and the collective lane of every communicator that it is in.
 * A revocation ends all lanes of one communicator. Transfers that are matched with a living peer run to their end. */
#pragma once
#include "p2p/transfer.h"

INTERNAL struct failures {
    bool any;               /* a peer has failed or a communicator was revoked: the one test on the fast paths */
    bool are_announced;     /* by the launcher, to every rank */
    bool include_finalized; /* in MPI_Finalize, a rank of this job that has left must not be waited for either */
    int count;              /* of failed peers */
    struct peer **peers;    /* in the order in which they failed */
} failures;

/* Fails every pending and later operation with the peer. Their messages read "rank 3 has failed: REASON".
 * It may be called anywhere under the lock, since it takes effect in a task. Only the first call for a peer counts. */
void peer_fail(struct peer *peer, int error_class, const char *reason);

/* The reason for a failure that this process did not see for itself. */
#define HEARSAY "another rank found it dead or out of reach"

/* Revokes it in this process only. Not for use inside a packet handler or a transport. */
void failure_revoke(struct comm *comm);

/* For layers that wait for more than transfers. Conditions of waits are checked again without this. */
struct failure_listener {
    struct list link;
    /* Runs under the lock, perhaps on the helper thread, before the transfers fail. It may send, and may remove its own
     * listener, but must not block. `peer` has failed, or is NULL after a revocation. */
    void (*on_failure)(struct failure_listener *listener, struct peer *peer);
};

/* list_remove on the link undoes it. */
void failure_listen(struct failure_listener *listener);

/* 0, or the error class that the process failed with. */
static inline int process_failure(int process)
{
    const struct peer *peer = unlikely(failures.any) ? peer_if_known(process) : NULL;
    return peer ? peer->error : MPI_SUCCESS;
}

bool comm_has_member(struct comm *comm, int process);

/* How many members have failed, in both groups. */
int comm_count_failed(struct comm *comm);

int comm_failure_slowly(struct comm *comm);

/* 0, or the error class that collectives on it end with from now on. */
static inline int comm_failure(struct comm *comm)
{
    return unlikely(failures.any) ? comm_failure_slowly(comm) : MPI_SUCCESS;
}

/* Explains and returns an error that came from a failure or a revocation. Without `peer`, it names the first member
 * that failed. `comm` may be NULL too. */
COLD int failure_explain(int error, struct comm *comm, const struct peer *peer);

/* Ferry's own transfers hold no reference to their communicator. Returns NULL for a context that is none's. */
struct comm *transfer_comm(const struct transfer *transfer);

/* For a transfer that is being started while `failures.any`. These return true if they have ended it with an error. */
bool failure_refuses_send(struct transfer *send);
bool failure_refuses_receive(struct transfer *receive);

/* 0, or the error of a probe that finds no message. It sets the transfer's peer. */
int failure_of_probe(struct transfer *sought);

/* Ends a transfer that is in no list. `peer` may be NULL. */
void transfer_fail(struct transfer *transfer, int error, struct peer *peer);

/* A receive from MPI_ANY_SOURCE is interrupted while a member's failure is not acknowledged. It stays posted, and its
 * waiter is woken. */
bool request_is_interrupted_slowly(const struct request *request);

static inline bool request_is_interrupted(const struct request *request)
{
    return unlikely(failures.any) && request_is_interrupted_slowly(request);
}

/* For a blocking call, which cannot leave its receive posted. */
void request_end_interrupted(struct request *request);
