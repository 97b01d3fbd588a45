/* Who am I, and where are the others? */
#pragma once
#include "boot/launcher.h"

enum { JOB_SECRET_SIZE = 32 };

struct job {
    uint64_t id; /* random, and no secret */
    uint8_t secret[JOB_SECRET_SIZE];
    int rank, size;
    int local_rank, local_size; /* among the ranks that share this one's segment: as a rule, all on its host */
    int host_count;
    int *hosts;                               /* each rank's host, numbered from 0; NULL when there is one host */
    int *local_ranks;                         /* those ranks, in order; NULL when they are the whole job */
    const struct launcher *launcher;          /* NULL for a process that was started alone */
    const struct launcher_services *services; /* NULL unless the launcher has them */
    int launcher_pid;                         /* an ancestor of all the ranks on this host, or 0 */
};

INTERNAL struct job job;

/* Start-up is job_connect, any number of job_put, job_exchange, and then any number of job_get.
 * Each explains its failure and returns false. */
bool job_connect(void);
bool job_put(const char *key, const void *bytes, size_t size);
bool job_exchange(void);
bool job_get(int rank, const char *key, void *bytes, size_t size);

/* Returns false in a job that was not spawned. */
bool job_take_parent_port(char *port, size_t size);

void job_disconnect(void);
_Noreturn void job_abort(int code);

static inline int job_host_of(int rank)
{
    return job.hosts ? job.hosts[rank] : 0;
}

static inline int job_rank_of_local(int local_rank)
{
    return job.local_ranks ? job.local_ranks[local_rank] : local_rank;
}

/* Pretends that each host is several, with at most that many ranks each. All ranks do so, before the exchange. */
void job_divide_hosts(int ranks_per_host);

/* Leaves this rank the only local one. All the ranks on a host do so, or none. The hosts stay as they are, since ranks
 * elsewhere do not hear of it. */
void job_stand_apart(void);

/* Returns -1 for a rank that does not share this one's segment. Both ranks get the same answer. */
int job_local_rank_of(int rank);
