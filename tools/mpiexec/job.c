#include "job.h"

#include "crew.h"
#include "pmi_server.h"

#include "base/clock.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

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

void job_note_exit(struct rank *rank, int wait_status)
{
    const char *program = options.programs[rank->program].arguments[0];
    int code = WEXITSTATUS(wait_status), signal = WTERMSIG(wait_status);
    rank->is_running = false;
    job.running_count--;
    if (WIFSIGNALED(wait_status))
        job_fail(128 + signal, "rank %d (%s, pid %d) was killed by SIG%s (%s)", rank->number, program, rank->pid,
                 sigabbrev_np(signal) ? sigabbrev_np(signal) : "RT", strsignal(signal));
    else if (code != 0 && !rank->has_finalized)
        job_fail(code, "rank %d (%s) exited with code %d", rank->number, program, code);
    else if (rank->has_initialized && !rank->has_finalized && job.size > 1)
        job_fail(1, "rank %d (%s) exited without calling MPI_Finalize", rank->number, program);
    /* A rank that has finalized holds no one up, so the others may finish. */
    else if (code != 0 && job.status == 0)
        job.status = code;
    pmi_check_barrier();
}
