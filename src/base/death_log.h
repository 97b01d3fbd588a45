/* How `mpiexec --survive` announces deaths: a list in shared memory, which it appends to and every rank reads.
 * A rank's death can be survived once it has put its job's id under SURVIVOR_KEY. */
#pragma once
#include "base/compiler.h"

#include <sys/mman.h>

#define DEATH_LOG_VARIABLE "FERRY_DEATH_LOG_FD"
#define SURVIVOR_KEY "survivor"

enum { MOST_DEATHS = 1 << 18 };

struct death {
    _Atomic uint32_t is_written; /* readers sleep on it */
    bool has_finalized;          /* it left in good order */
    uint64_t job;
    int32_t job_size, rank;
    char reason[104];
};

/* Sparse, so that it takes memory only as it fills. */
struct death_log {
    _Atomic uint32_t count;
    struct death deaths[MOST_DEATHS];
};

/* Returns NULL on failure. */
static inline struct death_log *death_log_map(int fd)
{
    void *log = mmap(NULL, sizeof(struct death_log), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
    if (log == MAP_FAILED)
        return NULL;
    madvise(log, sizeof(struct death_log), MADV_DONTDUMP);
    return log;
}
