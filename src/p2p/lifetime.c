#include "p2p/lifetime.h"

#include "base/cpus.h"
#include "base/lock.h"
#include "base/settings.h"
#include "boot/job.h"
#include "net/net.h"
#include "p2p/credit.h"
#include "p2p/crowding.h"
#include "p2p/guests.h"
#include "p2p/helper.h"
#include "p2p/outbox.h"
#include "p2p/progress.h"
#include "p2p/rendezvous.h"
#include "p2p/wait.h"
#include "shm/cross_memory.h"

static bool join_others(void)
{
    if (!net_allows_shared_memory() || settings.ranks_per_host > 0)
        job_divide_hosts(net_allows_shared_memory() ? (int)settings.ranks_per_host : 1);
    if (!segment_offer() || (job.host_count > 1 && !remote_publish()) || !job_exchange() || !segment_attach())
        return false;
    /* Where the ranks of a job on one host cannot share memory, they all find out. */
    return net.is_open || job.local_size == job.size || (remote_publish() && job_exchange());
}

bool p2p_open(void)
{
    lock_allow_bias();
    if (!job_connect() || !settings_load() || !net_check_settings())
        return false;
    if (job.rank == 0)
        settings_warn_of_unknown();
    int rank_on_host = job.local_rank, ranks_on_host = job.local_size;
    if (!join_others())
        return false;
    cross_memory_allow(job.launcher_pid);
    credit_init();
    waiting.cpu_count = cpus_for_job(job.launcher_pid);
    crowding_init(rank_on_host, ranks_on_host);
    return true;
}

static bool is_flushed(struct waiter *waiter)
{
    (void)waiter;
    return outbox_is_flushed() && rendezvous_receives == 0;
}

void p2p_flush(void)
{
    while (progress())
        continue;
    wait_until(is_flushed, NULL, "its last messages to leave");
}

void p2p_close(void)
{
    guests_close();
    if (net.is_open)
        remote_finish();
    /* This lets go of the lock, and the thread that hears of deaths uses the links: they must outlive it. */
    helper_stop();
    if (net.is_open)
        net_close();
    own_area->is_closed = true;
    /* A neighbour may be waiting for room that will now never come. */
    for (int process = 0; process < peers.capacity; process++)
        if (peers.by_process[process] && channel_is_open(&peers.by_process[process]->channel))
            channel_return_credits(&peers.by_process[process]->channel);
    job_disconnect();
}

bool p2p_reopen(void)
{
    own_area->is_closed = job.local_size < job.size;
    return !own_area->is_closed;
}
