#include "p2p/vigil.h"

#include "base/clock.h"
#include "boot/job.h"
#include "p2p/failure.h"

#include <errno.h>
#include <signal.h>

/* A little under the longest sleep, so that each waking counts. */
#define PERIOD (900 * MILLISECOND)
enum { ALL_WATCHED_UP_TO = 128 };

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

void vigil_keep(int64_t now)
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
