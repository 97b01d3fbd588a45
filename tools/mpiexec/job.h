/* The job that mpiexec runs. All of it is under `job.mutex`, which a thread releases only to wait for events. */
#pragma once
#include "options.h"
#include "output.h"

#include "base/pmi_line.h"

#include <pthread.h>
#include <sys/types.h>

struct rank {
    int number, program;
    pid_t pid; /* also names its process group */
    bool is_running, has_initialized, has_finalized, waits_in_barrier;
    int pmi_fd, barriers_entered;
    char request[PMI_LINE_SIZE];
    size_t request_length;
    struct stream streams[2];
};

extern struct job {
    pthread_mutex_t mutex;
    struct rank *ranks;
    int size, started_count, running_count, death_count;
    int lifeline[2];
    int status;        /* that mpiexec will exit with */
    int64_t kill_time; /* once the job is ending: when the ranks that are left get SIGKILL */
    bool is_ending, is_over;
} job;

/* Ends the job, unless it is ending already, and says why. */
PRINTF_LIKE(2) void job_fail(int status, const char *format, ...);

void job_signal(int signal);
void job_note_exit(struct rank *rank, int wait_status);
