/* mpiexec: starts a job on this host, and sees it to its end. */
#include "crew.h"
#include "job.h"
#include "overtime.h"
#include "placement.h"
#include "remote.h"
#include "survive.h"

#include "base/clock.h"
#include "base/cpus.h"
#include "base/memory.h"
#include "diag/stuck/report.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_LOCAL_RANKS = 1 << 16 };

static int signal_fd;
static int64_t deadline;
static bool is_interrupted;

static void plan_ranks(void)
{
    for (int i = 0; i < options.program_count; i++) {
        struct program *program = &options.programs[i];
        if (program->ranks == 0)
            program->ranks = options.ranks_per_host ? options.ranks_per_host : cpus_for_job(0);
        job.size += program->ranks;
        if (job.size > MOST_LOCAL_RANKS)
            refuse("a host can run %d ranks at most", MOST_LOCAL_RANKS);
    }
    job.ranks = must_allocate(job.size * sizeof *job.ranks);
    for (int i = 0, number = 0; i < options.program_count; i++) {
        for (int end = number + options.programs[i].ranks; number < end; number++) {
            job.ranks[number].number = number;
            job.ranks[number].program = i;
        }
    }
}

static void catch_signals(void)
{
    static const int caught[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT};
    sigset_t signals;
    sigemptyset(&signals);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < ARRAY_LENGTH(caught); i++) {
        /* What nohup ignores stays ignored. */
        struct sigaction inherited;
        if (sigaction(caught[i], NULL, &inherited) == 0 && (inherited.sa_handler != SIG_IGN || caught[i] != SIGHUP))
            sigaddset(&signals, caught[i]);
    }
    signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGTTIN);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

static void reap_children(void)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        for (int i = 0; i < job.size; i++)
            if (job.ranks[i].pid == pid && job.ranks[i].is_running)
                job_note_exit(&job.ranks[i], status);
}

static void handle(int signal)
{
    if (signal == SIGCHLD) {
        reap_children();
    } else if (signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGCONT) {
        job_signal(signal);
    } else if (signal == SIGTSTP) {
        job_signal(SIGSTOP);
        raise(SIGSTOP);
    } else {
        is_interrupted = true;
        job_fail(128 + signal, "ended the job on SIG%s", sigabbrev_np(signal));
    }
}

static bool is_told_to_end(void)
{
    sigset_t pending;
    sigpending(&pending);
    return is_interrupted || (deadline && clock_now() >= deadline) || sigismember(&pending, SIGINT) ||
           sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP) || sigismember(&pending, SIGQUIT);
}

static void time_out(void)
{
    char *picture = draw_running_job(getpid(), false);
    if (picture)
        dprintf(STDERR_FILENO, TIMEOUT_HEADING "%s", picture);
    free(picture);
    job_fail(EXIT_TIMEOUT, TIMEOUT_VERDICT, options.timeout);
}

static int64_t tend(void)
{
    for (struct signalfd_siginfo received; read(signal_fd, &received, sizeof received) > 0;)
        handle((int)received.ssi_signo);
    int64_t now = clock_now();
    if (deadline && now >= deadline && !job.is_ending)
        time_out();
    if (!job.is_ending)
        return deadline;
    if (now < job.kill_time)
        return job.kill_time;
    job_signal(SIGKILL);
    return 0;
}

/* Kills what the ranks left behind, and gives it a moment to go. */
static void cut_lifeline(void)
{
    close(job.lifeline[1]);
    for (int i = 0; job.is_ending && i < job.size; i++)
        if (job.ranks[i].pid)
            killpg(job.ranks[i].pid, SIGKILL);
    int64_t end = clock_now() + 200 * MILLISECOND;
    for (pid_t pid; job.is_ending && (pid = waitpid(-1, NULL, WNOHANG)) >= 0 && clock_now() < end;)
        if (pid == 0)
            clock_sleep(MILLISECOND);
}

/* A closed standard descriptor would be taken by the first pipe. */
static void fill_standard_descriptors(void)
{
    for (int fd = 0; fd < 3; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

/* The rank that spawns may be bound to one CPU. */
static void leave_spawner(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(options.outer_launcher, sizeof cpus, &cpus) == 0)
        sched_setaffinity(0, sizeof cpus, &cpus);
    fcntl(SPAWN_REPORT_FD, F_SETFD, FD_CLOEXEC);
}

int main(int argc, char **argv)
{
    options_parse(argv + (argc > 0));
    if (remote_is_needed())
        remote_hand_over();
    if (options.is_spawned)
        leave_spawner();
    fill_standard_descriptors();
    if (options.survives)
        survive_open_log();
    plan_ranks();
    placement_plan(job.size);
    catch_signals();
    output_may_be_dropped = is_told_to_end;
    /* Orphaned grandchildren come to mpiexec, so that it can see them gone. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (signal_fd < 0 || pipe2(job.lifeline, O_CLOEXEC) != 0)
        refuse("cannot open descriptors: %m");
    deadline = options.timeout > 0 ? clock_now() + (int64_t)(options.timeout * SECOND) : 0;
    crews_run(signal_fd, tend);
    cut_lifeline();
    output_close();
    return job.status;
}
