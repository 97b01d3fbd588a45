/* Reads the states that waiting ranks publish, through /proc. That needs no right to trace them. */
#include "base/clock.h"
#include "base/memory.h"
#include "diag/stuck/report.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* A rank that waits looks at its file at least once a second, and one that computes may not answer at all. */
#define PATIENCE (3 * SECOND)
enum { MOST_RANKS = 1 << 24 };

struct search {
    pid_t ancestor; /* or 0 */
    const char *launch;
    bool asks_other_hosts;
};

struct found {
    struct rank_state state;
    const char *path;
    bool is_related;
};

static pid_t parent_of(pid_t pid)
{
    char path[48], line[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static bool descends_from(pid_t pid, pid_t ancestor)
{
    while (pid > 0 && pid != ancestor)
        pid = parent_of(pid);
    return pid == ancestor;
}

void launch_name(pid_t mpiexec, char name[static LAUNCH_NAME_SIZE])
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    snprintf(name, LAUNCH_NAME_SIZE, "%d@%s", mpiexec, host);
}

static bool is_of_launch(pid_t pid, const char *name)
{
    static const char prefix[] = LAUNCH_VARIABLE "=";
    char path[48], *assignment = NULL;
    size_t room = 0;
    bool is_found = false;
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    FILE *environment = fopen(path, "re");
    if (!environment)
        return false;
    while (!is_found && getdelim(&assignment, &room, '\0', environment) > 0)
        is_found = strncmp(assignment, prefix, strlen(prefix)) == 0 && strcmp(assignment + strlen(prefix), name) == 0;
    free(assignment);
    fclose(environment);
    return is_found;
}

/* Without an ancestor, the search is for a rank that can ask the others. */
static bool is_sought(const struct search *search, pid_t pid, const struct rank_state *state)
{
    if (search->ancestor)
        return descends_from(pid, search->ancestor) || is_of_launch(pid, search->launch);
    return state->written_at && is_of_launch(pid, search->launch);
}

static bool read_state(const char *path, struct rank_state *state)
{
    static const char wanted[] = "/memfd:" STATE_FILE_NAME " ";
    char target[sizeof wanted] = "";
    if (readlink(path, target, sizeof target - 1) < 0 || strcmp(target, wanted) != 0)
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_whole = read(fd, state, sizeof *state) == sizeof *state;
    close(fd);
    if (is_whole)
        state_expire(state);
    return is_whole && state->size <= MOST_RANKS && state->rank >= 0 && state->rank < state->size;
}

/* Returns how many ranks have answered since `asked_at`, and fills in those that are not known to wait yet. */
static int read_testimonies(int fd, int64_t asked_at, struct rank_state *states, int size)
{
    int count = 0;
    for (int rank = 0; rank < size; rank++) {
        struct testimony testimony;
        off_t entry = (off_t)(offsetof(struct state_file, others) + rank * sizeof testimony);
        if (pread(fd, &testimony, sizeof testimony, entry) != sizeof testimony || testimony.heard_at < asked_at)
            continue;
        count++;
        if (!states[rank].written_at)
            states[rank] = testimony.state;
    }
    return count;
}

static void ask_other_hosts(const struct found *envoy, struct rank_state *states)
{
    int fd = open(envoy->path, O_RDWR | O_CLOEXEC), size = envoy->state.size;
    int64_t asked_at = clock_now();
    bool is_asked = pwrite(fd, &asked_at, sizeof asked_at, offsetof(struct state_file, asked_at)) > 0;
    while (is_asked && read_testimonies(fd, asked_at, states, size) < size - envoy->state.local_size &&
           clock_now() - asked_at < PATIENCE)
        clock_sleep(20 * MILLISECOND);
    close(fd);
}

/* The envoy is the rank that was last seen waiting, since one that is stopped would ask no one. */
static char *draw_job_of(const struct found *member, const struct found *found, size_t count, bool asks_other_hosts)
{
    int size = member->state.size, waiting_count = 0;
    struct rank_state *states = must_allocate(size * sizeof *states);
    const struct found *envoy = member;
    for (const struct found *each = found; each < found + count; each++) {
        if (each->state.job != member->state.job || each->state.size != size)
            continue;
        states[each->state.rank] = each->state;
        waiting_count += each->state.written_at != 0;
        envoy = each->state.written_at > envoy->state.written_at ? each : envoy;
    }
    bool has_other_hosts = asks_other_hosts && envoy->state.local_size < size;
    if (has_other_hosts && envoy->state.written_at && waiting_count < size)
        ask_other_hosts(envoy, states);
    char *picture = draw_job(states, size,
                             has_other_hosts && !envoy->state.written_at ? "busy, stopped, or on another host"
                             : has_other_hosts                           ? "busy, stopped, ended, or out of reach"
                                                                         : "busy, stopped, or ended");
    free(states);
    return picture;
}

static char *find_and_draw(const struct search *search)
{
    glob_t paths = {0};
    struct found *found = NULL;
    size_t count = 0;
    glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        struct rank_state state;
        if (!read_state(paths.gl_pathv[i], &state))
            continue;
        found = must_reallocate(found, (count + 1) * sizeof *found);
        pid_t pid = (pid_t)strtol(paths.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        found[count++] = (struct found){state, paths.gl_pathv[i], is_sought(search, pid, &state)};
    }
    char *picture = NULL;
    for (size_t i = 0; i < count && !picture; i++)
        if (found[i].is_related)
            picture = draw_job_of(&found[i], found, count, search->asks_other_hosts);
    globfree(&paths);
    free(found);
    return picture;
}

char *draw_running_job(pid_t pid, bool asks_other_hosts)
{
    char name[LAUNCH_NAME_SIZE];
    launch_name(pid, name);
    return find_and_draw(&(struct search){pid, name, asks_other_hosts});
}

char *draw_launched_job(const char *name)
{
    return find_and_draw(&(struct search){0, name, true});
}
