#include "overtime.h"

#include "base/clock.h"
#include "diag/stuck/report.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_TO_LOOK (8 * SECOND)
#define TIME_TO_END (10 * SECOND)
enum { MOST_HOSTS_TO_ASK = 4, LONGEST_PICTURE = 16 * KIB };

static sigset_t caught, inherited_mask;
static pid_t job_launcher;

static void catch_signals(void)
{
    static const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
        sigaddset(&caught, signals[i]);
    sigprocmask(SIG_BLOCK, &caught, &inherited_mask);
}

/* With an `output` other than -1, the command reads nothing, and its complaints are dropped. */
static pid_t start(const struct command *command, int output)
{
    pid_t pid = fork();
    if (pid < 0)
        refuse("cannot start %s: %m", command->line.items[0]);
    if (pid > 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    if (output >= 0) {
        int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
        dup2(output, STDOUT_FILENO);
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDERR_FILENO);
    }
    remote_become(command);
}

/* Returns whether it has ended by the deadline. */
static bool await(pid_t pid, int64_t deadline, int *status)
{
    while (waitpid(pid, status, WNOHANG) == 0) {
        int64_t left = deadline - clock_now();
        if (left <= 0)
            return false;
        siginfo_t received;
        struct timespec span = clock_timespec(left);
        int signal = sigtimedwait(&caught, &received, &span);
        /* The launcher has what a terminal sends already, and would take a second Ctrl-C as an order to hurry. */
        if (signal > 0 && signal != SIGCHLD && received.si_code != SI_KERNEL)
            kill(job_launcher, signal);
    }
    return true;
}

static void end(pid_t pid, int64_t patience)
{
    kill(pid, SIGTERM);
    if (!await(pid, clock_now() + patience, &(int){0}))
        kill(pid, SIGKILL);
}

/* Turns the options into those of a job that is one `ferry-info --job`. */
static void plan_lookout(void)
{
    static struct words arguments;
    char self[PATH_MAX] = "";
    (void)!realpath("/proc/self/exe", self);
    words_add(&arguments, "%.*sferry-info", (int)(basename(self) - self), self);
    words_add(&arguments, "--job");
    words_add(&arguments, "%s", getenv(LAUNCH_VARIABLE));
    unsetenv(LAUNCH_VARIABLE);
    static struct program lookout = {.ranks = 1};
    lookout.arguments = arguments.items;
    options.programs = &lookout;
    options.program_count = 1;
    options.ranks_per_host = 0;
    options.bind_to = options.map_by = NULL;
    options.tags_output = false;
}

/* Returns whether the command printed a picture. */
static bool look_with(const struct command *command, int64_t deadline, char picture[static LONGEST_PICTURE])
{
    int output = memfd_create("picture", MFD_CLOEXEC), status = 0;
    if (output < 0)
        return false;
    pid_t pid = start(command, output);
    bool has_ended = await(pid, deadline, &status);
    if (!has_ended)
        end(pid, SECOND);
    picture[max64(pread(output, picture, LONGEST_PICTURE - 1, 0), 0)] = '\0';
    close(output);
    return has_ended && status == 0 && *picture;
}

/* Any rank that waits can ask all the others. When this host has none, as on a login node, the launcher is sent to
 * look for one on the first few hosts. Where those have no names, it chooses as it did for rank 0. */
static void show_job(const char *launcher, void (*translate)(struct command *))
{
    char *seen_here = draw_launched_job(getenv(LAUNCH_VARIABLE)), seen_there[LONGEST_PICTURE];
    const char *picture = seen_here;
    int64_t deadline = clock_now() + TIME_TO_LOOK;
    static struct hosts all;
    all = options.hosts;
    plan_lookout();
    for (int i = 0; !picture && i < clamp64(all.count, 1, MOST_HOSTS_TO_ASK) && clock_now() < deadline; i++) {
        struct command command = {0};
        options.hosts = (struct hosts){0};
        if (all.count > 0)
            hosts_add(&options.hosts, all.items[i]->name, 1);
        words_add(&command.line, "%s", launcher);
        translate(&command);
        picture = look_with(&command, deadline, seen_there) ? seen_there : NULL;
        words_free(&command.line);
        hosts_free(&options.hosts);
    }
    if (picture)
        dprintf(STDERR_FILENO, TIMEOUT_HEADING "%s", picture);
    free(seen_here);
}

void overtime_supervise(const struct command *job, const char *launcher, void (*translate)(struct command *))
{
    int status;
    catch_signals();
    job_launcher = start(job, -1);
    if (await(job_launcher, clock_now() + (int64_t)(options.timeout * SECOND), &status))
        exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
    show_job(launcher, translate);
    end(job_launcher, TIME_TO_END);
    dprintf(STDERR_FILENO, "mpiexec: " TIMEOUT_VERDICT "\n", options.timeout);
    exit(EXIT_TIMEOUT);
}
