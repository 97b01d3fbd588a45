#include "dynamic/children.h"

#include "base/lifeline.h"
#include "base/words.h"
#include "boot/detect.h"
#include "boot/job.h"
#include "comm/obituaries.h"
#include "p2p/failure.h"
#include "p2p/helper.h"
#include "p2p/wait.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

static struct list running = LIST_INIT(running);

/* Found at load, since the library's path may be relative to a folder that the program then leaves. */
static char library_path[PATH_MAX];

AT_LOAD void find_library(void)
{
    Dl_info library;
    if (dladdr(&running, &library) && !realpath(library.dli_fname, library_path))
        library_path[0] = '\0';
}

static bool names_hosts(const struct spawn *spawn)
{
    for (int i = 0; i < spawn->count; i++)
        if (spawn->commands[i].hosts || spawn->commands[i].host_file)
            return true;
    return false;
}

bool children_may_leave_host(const struct spawn *spawn)
{
    return names_hosts(spawn) || launcher_allocated_hosts() > 1;
}

static void write_command_line(struct words *line, const struct spawn *spawn)
{
    const char *last_slash = strrchr(library_path, '/');
    words_add(line, "%.*s/../bin/mpiexec", last_slash ? (int)(last_slash - library_path) : 0, library_path);
    words_add(line, "--spawned-under=%d", job.launcher_pid);
    if (failures.are_announced)
        words_add(line, "--survive");
    for (const struct spawn_command *command = spawn->commands; command < spawn->commands + spawn->count; command++) {
        if (command > spawn->commands)
            words_add(line, ":");
        words_add(line, "-n=%d", command->ranks);
        words_add(line, "-wdir=%s", command->folder);
        if (command->host_file)
            words_add(line, "-hostfile=%s", command->host_file);
        else if (names_hosts(spawn))
            words_add(line, "-host=%s", command->hosts ? command->hosts : "localhost");
        for (int i = 0; i < command->variables.count; i++)
            words_add(line, "-env=%s", command->variables.items[i]);
        words_add(line, "-argc=%d", command->arguments.count);
        words_add(line, "--");
        words_add_all(line, &command->arguments);
    }
}

static int run_mpiexec(const struct spawn *spawn, int report_fd, pid_t *pid)
{
    struct words line = {0}, environment = {0};
    write_command_line(&line, spawn);
    words_add(&environment, PARENT_PORT_VARIABLE "=%s", spawn->port);
    for (char **variable = environ; *variable; variable++)
        words_add(&environment, "%s", *variable);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* Through a spare place, in case each of the two sits where the other goes. */
    int log_fd = obituaries_log_fd(), spare = (int)max64(max64(log_fd, report_fd), SPAWN_DEATH_LOG_FD) + 1;
    posix_spawn_file_actions_adddup2(&actions, report_fd, spare);
    if (log_fd >= 0)
        posix_spawn_file_actions_adddup2(&actions, log_fd, SPAWN_DEATH_LOG_FD);
    posix_spawn_file_actions_adddup2(&actions, spare, SPAWN_REPORT_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* A file or socket of the program's must close when the program closes it. */
    posix_spawn_file_actions_addclosefrom_np(&actions, (log_fd >= 0 ? SPAWN_DEATH_LOG_FD : SPAWN_REPORT_FD) + 1);
    int error = posix_spawn(pid, line.items[0], &actions, NULL, line.items, environment.items);
    if (error)
        explain("cannot run %s: %s", line.items[0], strerror(error));
    posix_spawn_file_actions_destroy(&actions);
    words_free(&line);
    words_free(&environment);
    return error;
}

/* The program may have reaped mpiexec for itself, and then only the report tells of a failure. */
static void reap(struct children *children)
{
    int status = 0;
    bool is_known = TEMP_FAILURE_RETRY(waitpid(children->pid, &status, 0)) > 0;
    ssize_t length = read(children->report_fd, children->report, sizeof children->report - 1);
    children->status = !is_known ? length > 0 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (length <= 0)
        snprintf(children->report, sizeof children->report, "its launcher exited with code %d", children->status);
    watch_remove(&children->exit);
    close(children->exit.fd);
    close(children->report_fd);
    list_unlink(&children->link);
    helper_drop();
    children->has_ended = true;
}

static bool has_member_among(const struct group *group, const struct children *children)
{
    for (int rank = 0; rank < group->size; rank++)
        if ((unsigned)(group_process(group, rank) - children->first_process) < (unsigned)children->size)
            return true;
    return false;
}

static bool connects_to(const struct comm *comm, const void *children)
{
    return has_member_among(comm->local, children) || has_member_among(comm->remote, children);
}

/* Jobs that are still connected fail together, unless deaths are to be survived. */
static void conclude(struct children *children)
{
    if (children->status != 0)
        say("a job that this process spawned has failed: %s", children->report);
    bool matters = children->status != 0 && comm_search(connects_to, children);
    if (matters && !failures.are_announced)
        job_abort(children->status);
    for (int rank = 0; matters && rank < children->size; rank++)
        peer_fail(peer_of(children->first_process + rank), MPIX_ERR_PROC_FAILED, "its job has ended");
    free(children);
}

static void on_exit_of_mpiexec(struct watch *watch, uint32_t events)
{
    (void)events;
    struct children *children = container_of(watch, struct children, exit);
    reap(children);
    if (children->size > 0)
        conclude(children);
}

/* Without MPI_Finalize this process has failed, and takes the children with it. */
static void wait_for_all(void)
{
    list_for_each (children, &running, struct children, link) {
        if (children->starter != getpid() || !own_area->is_closed)
            return;
        fflush(NULL);
        reap(children);
        conclude(children);
    }
}

struct children *children_start(const struct spawn *spawn)
{
    static bool waits_at_exit;
    int report[2];
    pid_t pid;
    if (pipe2(report, O_CLOEXEC | O_NONBLOCK) != 0) {
        explain("cannot open a pipe: %m");
        return NULL;
    }
    int error = run_mpiexec(spawn, report[1], &pid);
    /* The pipe is a lifeline too. mpiexec gets a signal that lets it announce the deaths that it causes. */
    if (!error) {
        lifeline_arm(report[1], pid);
        fcntl(report[1], F_SETSIG, SIGTERM);
    }
    close(report[1]);
    if (error) {
        close(report[0]);
        return NULL;
    }
    struct children *children = must_allocate(sizeof *children);
    *children = (struct children){
        {pidfd_open(pid, 0), on_exit_of_mpiexec}, .pid = pid, .starter = getpid(), .report_fd = report[0]};
    if (!watch_add(&children->exit, EPOLLIN))
        die("cannot watch the mpiexec that starts the children: %m");
    list_append(&running, &children->link);
    helper_hold();
    if (!waits_at_exit)
        waits_at_exit = atexit(wait_for_all) == 0;
    return children;
}

void children_adopt(struct children *children, const struct group *group)
{
    children->first_process = group_process(group, 0);
    children->size = group->size;
    if (children->has_ended)
        conclude(children);
}

static bool has_ended(struct waiter *waiter)
{
    return ((const struct children *)waiter->subject)->has_ended;
}

void children_abandon(struct children *children)
{
    if (!children->has_ended)
        pidfd_send_signal(children->exit.fd, SIGTERM, NULL, 0);
    wait_until(has_ended, children, "children that did not connect to end");
    free(children);
}
