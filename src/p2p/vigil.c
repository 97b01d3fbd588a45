#include "p2p/vigil.h"

#include "base/clock.h"
#include "base/settings.h"
#include "boot/job.h"
#include "net/net.h"
#include "p2p/failure.h"
#include "p2p/guests.h"
#include "p2p/posted.h"
#include "p2p/progress.h"

#include <errno.h>
#include <signal.h>

/* A little under the longest sleep, so that each waking counts. */
#define PERIOD (900 * MILLISECOND)
enum { ALL_WATCHED_UP_TO = 128, SWEEPS_PER_TIMEOUT = 20 };

/* A look at whom this process waits for. */
struct sweep {
    int64_t at, previous_at;
    const struct group *last_searched;
};

/* From another pid namespace, the pid means nothing here. */
bool vigil_has_exited(const struct area *area)
{
    return own_area->pid_namespace && area->pid_namespace == own_area->pid_namespace && kill(area->pid, 0) != 0 &&
           errno == ESRCH;
}

/* A rank that finalizes says so before it exits. */
static bool has_died(const struct area *area)
{
    return vigil_has_exited(area) && !area->is_closed;
}

/* Each area that is looked at costs a page table, which all pairs of many ranks cannot afford. */
static bool is_worth_watching(int local_rank)
{
    return job.local_size <= ALL_WATCHED_UP_TO || peer_if_known(job_rank_of_local(local_rank));
}

static void look_at_neighbours(int64_t now)
{
    static int64_t next_look;
    if (now < next_look || failures.are_announced)
        return;
    bool is_first = next_look == 0;
    next_look = now + PERIOD;
    for (int local_rank = 0; !is_first && local_rank < job.local_size; local_rank++)
        if (is_worth_watching(local_rank) && has_died(segment_area(local_rank)))
            peer_fail(peer_of(job_rank_of_local(local_rank)), MPIX_ERR_PROC_FAILED,
                      "its process ended without calling MPI_Finalize");
    for (int rank = 0; failures.any && failures.include_finalized && rank < job.size; rank++)
        if (peer_is_gone(peer_of(rank)))
            peer_fail(peer_of(rank), MPIX_ERR_PROC_FAILED, "it has finalized");
}

/* Returns NULL for one that needs no watch. A receive that no one waits for may yet be cancelled, and a wildcard has
 * other senders, so neither needs the process: they mind only the loss of its host. */
static struct peer *peer_to_watch(int process, bool is_needed)
{
    if (job_local_rank_of(process) >= 0)
        return NULL;
    struct peer *peer = peer_of(process);
    if (channel_is_open(&peer->channel) || peer->failure_reason || peer_is_gone(peer))
        return NULL;
    return is_needed || !(guest_is_neighbour(peer) || (peer->link && peer->link->has_refused_watch)) ? peer : NULL;
}

/* It takes two sweeps in a row, so that a short wait makes no connection. Returns whether it is one to watch. */
static bool await_process(int process, bool is_needed, const struct sweep *sweep)
{
    struct peer *peer = peer_to_watch(process, is_needed);
    if (!peer)
        return false;
    if (peer->awaited_at < sweep->previous_at)
        peer->awaited_since = sweep->at;
    peer->awaited_at = sweep->at;
    if (peer->awaited_since < sweep->at)
        remote_watch(peer, is_needed);
    return true;
}

/* One witness is enough. While it lives it may send, and if it waits too, it keeps a watch of its own. */
static void await_anyone(const struct group *group, int first_rank, struct sweep *sweep)
{
    for (int i = 0; net.is_open && group != sweep->last_searched && i < group->size; i++)
        if (await_process(group_process(group, (first_rank + i) % group->size), false, sweep))
            break;
    sweep->last_searched = group;
}

static void await_source(const struct transfer *receive, bool is_waited_for, struct sweep *sweep)
{
    const struct comm *comm = transfer_comm(receive);
    if (!comm)
        return;
    bool is_local = receive->envelope.context % CONTEXT_LANES == LANE_LOCAL_COLLECTIVE;
    const struct group *sources = is_local ? comm->local : comm->remote;
    int source = receive->envelope.source;
    if (source == MPI_ANY_SOURCE)
        await_anyone(sources, comm->rank, sweep);
    else if (source >= 0 && source < sources->size)
        await_process(group_process(sources, source), is_waited_for, sweep);
}

static void await_posted(struct transfer *receive, void *sweep)
{
    await_source(receive, receive->request.listener != NULL, sweep);
}

/* A probe is not among the posted receives. */
static void await_subject(const struct waiter *waiter, struct sweep *sweep)
{
    const struct transfer *sought = (const struct transfer *)waiter->request;
    if (waiter->group)
        await_process(group_process(waiter->group, waiter->rank), true, sweep);
    else if (sought && sought->request.class == &transfer_class && !sought->is_send)
        await_source(sought, waiter->thread != NULL, sweep); /* A loop of tests has no thread, and may give up. */
}

static void look_at_other_hosts(const struct waiter *waiter, int64_t now)
{
    static int64_t swept_at = 1; /* later than a peer that was never awaited */
    static uint64_t activity;
    if (now - swept_at < max64(settings.peer_timeout * SECOND / SWEEPS_PER_TIMEOUT, PERIOD))
        return;
    struct sweep sweep = {now, swept_at};
    posted_visit(await_posted, &sweep);
    await_subject(waiter, &sweep);
    list_for_each (other, &waiting.parked, struct waiter, link)
        await_subject(other, &sweep);
    /* When nothing at all arrives, the wait may be for any peer that has a link, as for the rest of a message. */
    for (int process = 0; activity == progress_activity && process < net.capacity; process++)
        if (net.links[process] && net.links[process]->first_path)
            link_watch(net.links[process], true);
    swept_at = now;
    activity = progress_activity;
}

void vigil_keep(const struct waiter *waiter, int64_t now)
{
    look_at_neighbours(now);
    look_at_other_hosts(waiter, now);
}
