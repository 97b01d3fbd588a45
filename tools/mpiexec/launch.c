#include "launch.h"

#include "input.h"
#include "placement.h"

#include "base/lifeline.h"
#include "base/memory.h"
#include "base/settings.h"
#include "redirect/redirect.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, NUMBERED_VARIABLES = 11 };

/* What the child needs. It shares this memory until it execs, and reports a failure in it. */
struct child {
    const struct program *program;
    char *executable, *redirection;
    struct variables environment;
    char numbered[NUMBERED_VARIABLES][48];
    const cpu_set_t *cpus;
    int standard_fds[3], pmi_fd, lifeline_fd;
    volatile int error;
    volatile bool is_folder_at_fault;
};

/* Looks through valgrind, each of whose options is one word. */
static const char *real_program(char **arguments)
{
    char **word = arguments;
    if (strcmp(basename(*word), "valgrind") == 0)
        for (word++; *word && **word == '-'; word++)
            continue;
    return *word ? *word : *arguments;
}

/* Makes a program that was linked to another MPI load Ferry's library. */
static void redirect(struct child *child)
{
    const char *name = real_program(child->program->arguments);
    bool is_that_file = *name == '/' || (strchr(name, '/') && !child->program->folder);
    settings_load(); /* The ranks report a malformed setting. */
    if (!settings.redirect || (is_that_file && is_linked_here(name)))
        return;
    const char *present = child->environment.items[variables_find(&child->environment, "LD_AUDIT=")];
    child->redirection = redirect_assignment(present ? strchr(present, '=') + 1 : NULL);
    if (child->redirection)
        variables_set(&child->environment, child->redirection);
    /* With any audit module, the clean-up that valgrind asks of glibc frees memory of the loader's. */
    if (!child->environment.items[variables_find(&child->environment, "VALGRIND_OPTS=")])
        variables_set(&child->environment, "VALGRIND_OPTS=--run-libc-freeres=no");
}

static void make_environment(struct child *child, int rank)
{
    const struct {
        const char *name;
        int value;
    } numbers[NUMBERED_VARIABLES] = {
        {"FERRY_RANK", rank},
        {"FERRY_SIZE", job.size},
        {"FERRY_LOCAL_RANK", rank},
        {"FERRY_LOCAL_SIZE", job.size},
        {"MPI_LOCALRANKID", rank},
        {"MPI_LOCALNRANKS", job.size},
        {"PMI_RANK", rank},
        {"PMI_SIZE", job.size},
        {"PMI_FD", child->pmi_fd},
        {"PMI_SPAWNED", 0},
        {LIFELINE_VARIABLE, child->lifeline_fd},
    };
    struct variables *environment = &child->environment;
    while (environ[environment->count])
        environment->count++;
    size_t bytes = (environment->count + 1) * sizeof(char *);
    environment->items = memcpy(must_allocate(bytes), environ, bytes);
    variables_set_all(environment, &options.variables);
    variables_set_all(environment, &child->program->variables);
    for (int i = 0; i < NUMBERED_VARIABLES; i++) {
        snprintf(child->numbered[i], sizeof child->numbered[i], "%s=%d", numbers[i].name, numbers[i].value);
        variables_set(environment, child->numbered[i]);
    }
    redirect(child);
}

static _Noreturn void become_rank(struct child *child)
{
    setpgid(0, 0);
    lifeline_arm(child->lifeline_fd, -getpid());
    fcntl(child->lifeline_fd, F_SETFD, 0);
    fcntl(child->pmi_fd, F_SETFD, 0);
    for (int fd = 0; fd < 3; fd++)
        dup2(child->standard_fds[fd], fd);
    if (child->cpus)
        sched_setaffinity(0, sizeof *child->cpus, child->cpus);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    child->is_folder_at_fault = child->program->folder && chdir(child->program->folder) != 0;
    char *const *arguments = child->program->arguments, *const *environment = child->environment.items;
    if (!child->is_folder_at_fault) {
        execvpe(arguments[0], arguments, environment);
        /* Like the other launchers, look in the rank's folder too, and then in mpiexec's own. */
        if (errno == ENOENT)
            execve(arguments[0], arguments, environment);
        if (errno == ENOENT && child->executable)
            execve(child->executable, arguments, environment);
    }
    child->error = errno;
    _exit(EXIT_NOT_FOUND);
}

static NOINLINE pid_t spawn(struct child *child)
{
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): posix_spawn cannot arm the lifeline. */
    if (pid == 0)
        become_rank(child); /* NOLINT(clang-analyzer-unix.Vfork) */
    return pid;
}

static bool open_descriptors(struct rank *rank, struct child *child)
{
    int pmi[2], output[2], errors[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pmi) != 0 || pipe2(output, O_CLOEXEC) != 0 ||
        pipe2(errors, O_CLOEXEC) != 0)
        return false;
    rank->pmi_fd = pmi[0];
    stream_open(&rank->streams[0], output[0], STDOUT_FILENO, rank->number);
    stream_open(&rank->streams[1], errors[0], STDERR_FILENO, rank->number);
    child->pmi_fd = pmi[1];
    child->standard_fds[0] = rank->number == 0 ? input_open() : open("/dev/null", O_RDONLY | O_CLOEXEC);
    child->standard_fds[1] = output[1];
    child->standard_fds[2] = errors[1];
    child->lifeline_fd = lifeline_open(job.lifeline[0]);
    return child->standard_fds[0] >= 0;
}

bool launch(struct rank *rank)
{
    struct child child = {.program = &options.programs[rank->program], .cpus = placement_of(rank->number)};
    const char *name = child.program->arguments[0];
    if (!open_descriptors(rank, &child)) {
        job_fail(1, "cannot open descriptors for rank %d: %m", rank->number);
        return false;
    }
    make_environment(&child, rank->number);
    child.executable = child.program->folder ? realpath(name, NULL) : NULL;
    pid_t pid = spawn(&child);
    if (pid > 0) {
        rank->pid = pid;
        rank->is_running = true;
        job.running_count++;
        job.started_count++;
    }
    if (pid < 0)
        job_fail(1, "cannot start rank %d: %m", rank->number);
    else if (child.is_folder_at_fault)
        job_fail(1, "cannot enter the folder %s: %s", child.program->folder, strerror(child.error));
    else if (child.error)
        job_fail(child.error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE, "cannot run %s: %s", name,
                 strerror(child.error));
    for (int fd = 0; fd < 3; fd++)
        close(child.standard_fds[fd]);
    close(child.pmi_fd);
    close(child.lifeline_fd);
    free(child.environment.items);
    free(child.executable);
    free(child.redirection);
    return !job.is_ending;
}
