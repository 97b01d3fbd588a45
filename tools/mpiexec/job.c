#include "job.h"

#include "crew.h"
#include "pmi_server.h"
#include "survive.h"

#include "base/clock.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ranks get this long to act on the signal that ends them. */
#define GRACE (300 * MILLISECOND)

struct job job = {.mutex = PTHREAD_MUTEX_INITIALIZER};

void job_signal(int signal)
{
    for (int i = 0; i < job.size; i++)
        if (job.ranks[i].is_running)
            killpg(job.ranks[i].pid, signal);
}

void job_fail(int status, const char *format, ...)
{
    if (job.is_ending)
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    output_set_last_word(text);
    job.status = status;
    job.is_ending = true;
    job.kill_time = clock_now() + GRACE;
    job_signal(status == 128 + SIGINT ? SIGINT : SIGTERM);
    crews_alert();
}

/* `how` completes "it ...". */
static void note_death(const struct rank *rank, int status, const char *how)
{
    const char *program = options.programs[rank->program].arguments[0];
    char name[512];
    snprintf(name, sizeof name, status > 128 ? "rank %d (%s, pid %d)" : "rank %d (%s)", rank->number, program,
             rank->pid);
    /* The parents of a spawned job carry on even when it ends. */
    bool is_announced = (!job.is_ending || options.is_spawned) && survive_announce(rank, how);
    if (is_announced && !job.is_ending && ++job.death_count < job.size)
        dprintf(STDERR_FILENO, "mpiexec: %s %s; the others carry on\n", name, how);
    else
        job_fail(status, "%s %s", name, how);
}

void job_note_exit(struct rank *rank, int wait_status)
{
    int code = WEXITSTATUS(wait_status), signal = WTERMSIG(wait_status);
    char how[96];
    rank->is_running = false;
    job.running_count--;
    if (WIFSIGNALED(wait_status)) {
        snprintf(how, sizeof how, "was killed by SIG%s (%s)", sigabbrev_np(signal) ? sigabbrev_np(signal) : "RT",
                 strsignal(signal));
        note_death(rank, 128 + signal, how);
    } else if (code != 0 && !rank->has_finalized) {
        snprintf(how, sizeof how, "exited with code %d", code);
        note_death(rank, code, how);
    } else if (rank->has_initialized && !rank->has_finalized && job.size > 1) {
        note_death(rank, 1, "exited without calling MPI_Finalize");
    } else {
        /* A rank that has finalized holds no one up, so the others may finish. */
        job.status = job.status ? job.status : code;
        survive_announce(rank, rank->has_finalized ? "has finalized" : "exited without calling MPI_Finalize");
    }
    pmi_check_barrier();
}
