#include "comm/obituaries.h"

#include "base/death_log.h"
#include "base/futex.h"
#include "base/lock.h"
#include "base/say.h"
#include "boot/job.h"
#include "boot/process.h"
#include "p2p/failure.h"
#include "p2p/outbox.h"
#include "p2p/progress.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

static struct death_log *death_log;
static int log_fd = -1;
static bool is_subscribed;

/* It sees the failure through, since the application may be away, or only sending. */
static void take_note(const struct death *death)
{
    if (death->has_finalized && !(failures.include_finalized && death->job == job.id))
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
    int fd = log_fd = find_log();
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
    is_subscribed = failures.are_announced = true;
    char id[24];
    snprintf(id, sizeof id, "%" PRIx64, job.id);
    return job.launcher->put(SURVIVOR_KEY, id);
}

void obituaries_unsubscribe(void)
{
    is_subscribed = false;
}

int obituaries_log_fd(void)
{
    return log_fd;
}

void obituaries_spread(void)
{
    int first = 0;
    while (first < failures.count && failures.peers[first]->process >= job.size)
        first++;
    for (int rank = 0; !failures.are_announced && first < failures.count && rank < job.size; rank++)
        if (rank != job.rank)
            outbox_send_control(peer_of(rank),
                                (struct packet){.words = {failures.peers[first]->process}, .kind = PACKET_OBITUARY},
                                NULL, 0);
}

static void on_obituary(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)peer, (void)payload, (void)bytes;
    if (packet->words[0] < (uint64_t)job.size && (int)packet->words[0] != job.rank)
        peer_fail(peer_of((int)packet->words[0]), MPIX_ERR_PROC_FAILED, HEARSAY);
}

AT_LOAD void register_handlers(void)
{
    packet_handlers[PACKET_OBITUARY] = on_obituary;
}
