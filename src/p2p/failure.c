#include "p2p/failure.h"

#include "boot/job.h"
#include "boot/process.h"
#include "object/error.h"
#include "p2p/outbox.h"
#include "p2p/progress.h"
#include "p2p/receive.h"
#include "p2p/rendezvous.h"
#include "p2p/send.h"
#include "p2p/wait.h"

struct failures failures;

static struct list listeners = LIST_INIT(listeners);

void failure_listen(struct failure_listener *listener)
{
    list_append(&listeners, &listener->link);
}

bool comm_has_member(struct comm *comm, int process)
{
    return group_rank_of(comm->local, process) != MPI_UNDEFINED ||
           group_rank_of(comm->remote, process) != MPI_UNDEFINED;
}

int comm_count_failed(struct comm *comm)
{
    for (; comm->failures.seen < failures.count; comm->failures.seen++)
        if (comm_has_member(comm, failures.peers[comm->failures.seen]->process) && comm->failures.count++ == 0)
            comm->failures.first = comm->failures.seen;
    return comm->failures.count;
}

static struct comm *whole_of(struct comm *comm)
{
    while (comm->whole)
        comm = comm->whole;
    return comm;
}

static struct peer *first_failed(struct comm *comm)
{
    comm = whole_of(comm);
    return comm_count_failed(comm) > 0 ? failures.peers[comm->failures.first] : NULL;
}

int comm_failure_slowly(struct comm *comm)
{
    if (whole_of(comm)->is_revoked)
        return MPIX_ERR_REVOKED;
    const struct peer *peer = first_failed(comm);
    return peer ? peer->error : MPI_SUCCESS;
}

int failure_explain(int error, struct comm *comm, const struct peer *peer)
{
    if (error == MPIX_ERR_REVOKED)
        return fail(error, "%s has been revoked", comm ? comm_label(whole_of(comm)) : "the communicator");
    if (!peer && !(comm && (peer = first_failed(comm))))
        return fail(error, "a rank has failed");
    struct process_name name = process_name(peer->process);
    return fail(error, "rank %d%s has failed: %s", name.rank, name.job == job.id ? "" : " of another job",
                peer->failure_reason);
}

void transfer_fail(struct transfer *transfer, int error, struct peer *peer)
{
    transfer->request.error = error;
    transfer->message_bytes = 0;
    if (transfer->is_send) {
        send_complete(transfer);
        return;
    }
    transfer->peer = peer;
    transfer_complete(transfer);
}

struct comm *transfer_comm(const struct transfer *transfer)
{
    return transfer->request.comm ? transfer->request.comm : comm_by_context(transfer->envelope.context);
}

static int lane_failure(const struct transfer *transfer)
{
    struct comm *comm = transfer_comm(transfer);
    int error = comm ? comm_failure_slowly(comm) : MPI_SUCCESS;
    return context_is_collective(transfer->envelope.context) || error == MPIX_ERR_REVOKED ? error : MPI_SUCCESS;
}

static struct peer *failed_source(const struct transfer *receive)
{
    const struct comm *comm = transfer_comm(receive);
    int source = receive->envelope.source;
    if (!comm || context_is_collective(receive->envelope.context) || source < 0 || source >= comm->remote->size)
        return NULL;
    return process_failure(group_process(comm->remote, source)) ? comm_peer(comm, source) : NULL;
}

static bool lacks_acknowledgement(const struct transfer *receive)
{
    struct comm *comm = receive->request.comm;
    return comm && receive->envelope.source == MPI_ANY_SOURCE && comm_count_failed(comm) > comm->failures.acknowledged;
}

bool failure_refuses_send(struct transfer *send)
{
    int error = lane_failure(send);
    error = error ? error : send->peer->error;
    if (error)
        transfer_fail(send, error, NULL);
    return error != MPI_SUCCESS;
}

bool failure_refuses_receive(struct transfer *receive)
{
    int error = lane_failure(receive);
    struct peer *source = failed_source(receive);
    /* What a peer sent before it failed can still be received. */
    if (!error && source && !unexpected_find(&receive->envelope))
        error = source->error;
    if (error)
        transfer_fail(receive, error, source);
    return error != MPI_SUCCESS;
}

int failure_of_probe(struct transfer *sought)
{
    int error = lane_failure(sought);
    sought->peer = failed_source(sought);
    if (error || sought->peer)
        return error ? error : sought->peer->error;
    return lacks_acknowledgement(sought) ? comm_failure_slowly(sought->request.comm) : MPI_SUCCESS;
}

bool request_is_interrupted_slowly(const struct request *request)
{
    const struct transfer *receive = (const struct transfer *)request;
    return request->state == REQUEST_ACTIVE && request->class->report == transfer_report &&
           (receive->stage == STAGE_POSTED || receive->stage == STAGE_INDEXED) && lacks_acknowledgement(receive);
}

void request_end_interrupted(struct request *request)
{
    posted_remove((struct transfer *)request);
    transfer_fail((struct transfer *)request, comm_failure_slowly(request->comm), NULL);
}

static void review_receive(struct transfer *receive, void *unused)
{
    (void)unused;
    struct listener *listener = receive->request.listener;
    int error = failure_of_probe(receive);
    if (!error)
        return;
    if (lane_failure(receive) || receive->peer || (listener && listener->on_done != waiter_on_done)) {
        posted_remove(receive);
        transfer_fail(receive, error, receive->peer);
    } else if (listener) {
        listener->pending = 0;
        listener->on_done(listener);
    }
}

/* The receiver may be reading the buffer already, so a send that has left ends only when the receiver answers. */
static void review_send(struct transfer *send, void *unused)
{
    (void)unused;
    if (send->request.error || send->is_spill || !(send->request.error = lane_failure(send)))
        return;
    send_cancel(send);
}

static void review_transfers(void)
{
    posted_visit(review_receive, NULL);
    list_for_each (peer, &busy_peers, struct peer, in_busy)
        list_for_each (send, &peer->backlog, struct transfer, link)
            review_send(send, NULL);
    transfer_visit_unanswered_sends(review_send, NULL);
    wait_recheck_conditions();
}

static void tell_listeners(struct peer *peer)
{
    failures.any = true;
    list_for_each (listener, &listeners, struct failure_listener, link)
        listener->on_failure(listener, peer);
}

void failure_revoke(struct comm *comm)
{
    comm->is_revoked = true;
    tell_listeners(NULL);
    review_transfers();
}

static void fail_unanswered(struct transfer *send, void *peer)
{
    if (send->peer == peer)
        transfer_fail(send, send->peer->error, NULL);
}

static void bury(struct peer *peer)
{
    failures.peers = must_reallocate(failures.peers, (failures.count + 1) * sizeof(struct peer *));
    failures.peers[failures.count++] = peer;
    peer->credit = INT64_MIN / 2; /* keeps sends off the fast path */
    tell_listeners(peer);
    if (channel_is_open(&peer->channel))
        channel_abandon(&peer->channel);
    else
        remote_abandon(peer);
    outbox_abandon(peer);
    transfer_visit_unanswered_sends(fail_unanswered, peer);
    rendezvous_abandon(peer);
    if (peer->filling_receive)
        transfer_fail(peer->filling_receive, peer->error, peer);
    peer->filling_receive = NULL;
    peer->filling_message = NULL;
    review_transfers();
}

struct funeral {
    struct task task;
    struct peer *peer;
    int error;
    bool has_seen_knocks;
};

/* Waits until progress has read what the peer left in its ring. */
static bool hold_funeral(struct task *task)
{
    struct funeral *funeral = container_of(task, struct funeral, task);
    struct channel *channel = &funeral->peer->channel;
    if (!funeral->has_seen_knocks || (channel->attention != UNWATCHED && channel_peek(channel))) {
        funeral->has_seen_knocks = true;
        progress_add(task);
        return true;
    }
    funeral->peer->error = funeral->error;
    bury(funeral->peer);
    free(funeral);
    return true;
}

void peer_fail(struct peer *peer, int error_class, const char *reason)
{
    if (peer->failure_reason)
        return;
    peer->failure_reason = must_duplicate(reason);
    struct funeral *funeral = must_allocate(sizeof *funeral);
    *funeral = (struct funeral){.task.run = hold_funeral, .peer = peer, .error = error_class};
    progress_add(&funeral->task);
}
