#include "comm/obituaries.h"

#include "base/death_log.h"
#include "base/futex.h"
#include "base/lock.h"
#include "base/say.h"
#include "boot/job.h"
#include "boot/process.h"
#include "p2p/failure.h"
#include "p2p/progress.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

static struct death_log *death_log;
static bool is_subscribed, includes_finalized;

/* It sees the failure through, since the application may be away, or only sending. */
static void take_note(const struct death *death)
{
    if (death->has_finalized && !(includes_finalized && death->job == job.id))
        return;
    struct peer *peer = peer_of(process_number((struct process_name){death->job, death->job_size, death->rank}));
    peer_fail(peer, MPIX_ERR_PROC_FAILED, death->reason);
    while (!peer->error)
        progress();
}

static void *read_log(void *unused)
{
    this_thread.is_helper = true;
    for (struct death *death = death_log->deaths; death < death_log->deaths + MOST_DEATHS; death++) {
        while (!death->is_written)
            futex_wait(&death->is_written, false, FOREVER, ACROSS_PROCESSES);
        lock_acquire();
        if (is_subscribed)
            take_note(death);
        lock_release_for_long();
    }
    return unused;
}

/* A program that a rank runs inherits the variable, and not the descriptor. */
static int find_log(void)
{
    const char *number = getenv(DEATH_LOG_VARIABLE);
    int fd = number && job.launcher ? (int)strtol(number, NULL, 10) : -1;
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_size == sizeof *death_log ? fd : -1;
}

bool obituaries_subscribe(void)
{
    int fd = find_log();
    if (fd < 0)
        return true;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    if (!(death_log = death_log_map(fd)))
        return explain("cannot map mpiexec's list of deaths: %m");
    pthread_t thread;
    int error = thread_start(&thread, "ferry-deaths", read_log, NULL);
    if (error)
        return explain("cannot start the thread that hears of deaths: %s", strerror(error));
    pthread_detach(thread);
    is_subscribed = true;
    char id[24];
    snprintf(id, sizeof id, "%" PRIx64, job.id);
    return job.launcher->put(SURVIVOR_KEY, id);
}

void obituaries_unsubscribe(void)
{
    is_subscribed = false;
}

bool obituaries_are_published(void)
{
    return death_log != NULL;
}

void obituaries_include_finalized(void)
{
    includes_finalized = true;
}
