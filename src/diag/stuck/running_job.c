/* Reads the states that waiting ranks publish, through /proc. That needs no right to trace them. */
#include "base/clock.h"
#include "base/memory.h"
#include "diag/stuck/report.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

/* A blocked rank takes its state back when it goes on. One that polls just stops renewing it. */
#define POLLING_LIFETIME (3 * SECOND)
enum { MOST_RANKS = 1 << 24 };

struct found {
    struct rank_state state;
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

static bool read_state(const char *path, struct rank_state *state)
{
    static const char wanted[] = "/memfd:" STATE_FILE_NAME " ";
    char target[sizeof wanted] = "";
    if (readlink(path, target, sizeof target - 1) < 0 || strcmp(target, wanted) != 0)
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_whole = read(fd, state, sizeof *state) == sizeof *state;
    close(fd);
    if (is_whole && state->is_polling && clock_now() - state->written_at > POLLING_LIFETIME)
        state->written_at = 0;
    return is_whole && state->size <= MOST_RANKS && state->rank >= 0 && state->rank < state->size;
}

static char *draw_job_of(const struct rank_state *member, const struct found *found, size_t count)
{
    struct rank_state *states = must_allocate(member->size * sizeof *states);
    for (size_t i = 0; i < count; i++)
        if (found[i].state.job == member->job && found[i].state.size == member->size)
            states[found[i].state.rank] = found[i].state;
    char *picture = draw_job(states, member->size);
    free(states);
    return picture;
}

char *draw_running_job(pid_t pid)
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
        found[count++] =
            (struct found){state, descends_from((pid_t)strtol(paths.gl_pathv[i] + strlen("/proc/"), NULL, 10), pid)};
    }
    globfree(&paths);
    char *picture = NULL;
    for (size_t i = 0; i < count && !picture; i++)
        if (found[i].is_related)
            picture = draw_job_of(&found[i].state, found, count);
    free(found);
    return picture;
}
