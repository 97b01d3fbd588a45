#include "boot/job.h"

#include "base/clock.h"
#include "base/lifeline.h"
#include "base/memory.h"
#include "base/pmi_line.h"
#include "base/random.h"
#include "base/say.h"
#include "boot/detect.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct job job = {.size = 1, .local_size = 1, .host_count = 1};

static struct identity {
    uint64_t id;
    uint8_t secret[JOB_SECRET_SIZE];
} identity;

static bool is_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

/* mpiexec ties each rank's process group to its life. A wrapper may have moved this process out of that group. */
static void hold_lifeline(void)
{
    const char *number = getenv(LIFELINE_VARIABLE);
    int inherited = number ? (int)strtol(number, NULL, 10) : -1;
    int fd = is_pipe(inherited) ? lifeline_open(inherited) : -1;
    if (fd < 0)
        return;
    lifeline_arm(fd, getpid());
    fcntl(inherited, F_SETFD, FD_CLOEXEC);
}

/* Launchers give ranks pipes, on which stdio would hold output back until it is lost in a crash. Line buffering
 * on standard input makes a read flush the prompt. */
static void buffer_by_line(void)
{
    if (is_pipe(STDOUT_FILENO))
        setvbuf(stdout, NULL, _IOLBF, 0);
    if (is_pipe(STDIN_FILENO))
        setvbuf(stdin, NULL, _IOLBF, 0);
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* A launcher's numbers have gaps where the job leaves hosts out. */
static void renumber_hosts(void)
{
    int *known = memcpy(must_allocate(job.size * sizeof(int)), job.hosts, job.size * sizeof(int));
    qsort(known, job.size, sizeof(int), compare_ints);
    for (int i = 1; i < job.size; i++)
        if (known[i] != known[job.host_count - 1])
            known[job.host_count++] = known[i];
    for (int rank = 0; rank < job.size; rank++)
        job.hosts[rank] =
            (int)((int *)bsearch(&job.hosts[rank], known, job.host_count, sizeof(int), compare_ints) - known);
    free(known);
}

static void find_local_ranks(void)
{
    job.local_rank = job.rank;
    job.local_size = job.size;
    if (job.hosts)
        renumber_hosts();
    if (job.host_count == 1) {
        free(job.hosts);
        job.hosts = NULL;
        return;
    }
    job.local_size = 0;
    job.local_ranks = must_allocate(job.size * sizeof(int));
    for (int rank = 0; rank < job.size; rank++)
        if (job.hosts[rank] == job.hosts[job.rank])
            job.local_ranks[job.local_size++] = rank;
    job.local_rank = job_local_rank_of(job.rank);
}

void job_divide_hosts(int ranks_per_host)
{
    int *hosts = must_allocate(job.size * sizeof(int)), count = 0;
    struct {
        int ranks, newest_part;
    } *seen = must_allocate(job.host_count * sizeof *seen);
    for (int rank = 0; rank < job.size; rank++) {
        if (seen[job_host_of(rank)].ranks++ % ranks_per_host == 0)
            seen[job_host_of(rank)].newest_part = count++;
        hosts[rank] = seen[job_host_of(rank)].newest_part;
    }
    free(seen);
    free(job.hosts);
    free(job.local_ranks);
    job.hosts = hosts;
    job.local_ranks = NULL;
    job.host_count = 1;
    find_local_ranks();
}

bool job_connect(void)
{
    const struct launcher *launcher;
    if (!launcher_detect(&launcher))
        return false;
    if (launcher) {
        hold_lifeline();
        if (!launcher->connect())
            return false;
        launcher_hide_from_children();
        buffer_by_line();
    }
    say_rank = job.rank;
    find_local_ranks();
    if (job.rank != 0)
        return true;
    random_fill(&identity, sizeof identity);
    return job_put("job", &identity, sizeof identity);
}

bool job_put(const char *key, const void *bytes, size_t size)
{
    char text[PMI_VALUE_SIZE] = "";
    if (size * 2 >= sizeof text)
        return explain("%zu bytes are too many for the launcher's key \"%s\"", size, key);
    for (size_t i = 0; i < size; i++)
        snprintf(&text[2 * i], 3, "%02x", ((const uint8_t *)bytes)[i]);
    return job.size == 1 || job.launcher->put(key, text);
}

bool job_get(int rank, const char *key, void *bytes, size_t size)
{
    char text[PMI_VALUE_SIZE];
    if (!job.launcher->get(rank, key, text, sizeof text))
        return false;
    if (strlen(text) != size * 2 || text[strspn(text, "0123456789abcdef")])
        return explain("rank %d's \"%s\" is malformed; do all ranks run the same version of Ferry?", rank, key);
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = strtol((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    return true;
}

bool job_exchange(void)
{
    if (job.size > 1 && !job.launcher->exchange())
        return false;
    if (job.rank != 0 && !job_get(0, "job", &identity, sizeof identity))
        return false;
    job.id = identity.id;
    memcpy(job.secret, identity.secret, sizeof job.secret);
    return true;
}

bool job_take_parent_port(char *port, size_t size)
{
    if (job.services && job.services->parent_port && job.services->parent_port(port, size))
        return true;
    const char *inherited = getenv(PARENT_PORT_VARIABLE);
    if (!inherited)
        return false;
    snprintf(port, size, "%s", inherited);
    unsetenv(PARENT_PORT_VARIABLE);
    return true;
}

void job_disconnect(void)
{
    if (job.launcher)
        job.launcher->disconnect();
    job.launcher = NULL;
    job.services = NULL;
}

/* Hydra drops what it has not read yet when it hears of an abort, and the last words matter most. */
static void let_launcher_read(int fd)
{
    int unread;
    for (int tries = 0; tries < 100 && is_pipe(fd) && ioctl(fd, FIONREAD, &unread) == 0 && unread > 0; tries++)
        clock_sleep(MILLISECOND);
}

void job_abort(int code)
{
    fflush(NULL);
    if (job.launcher) {
        let_launcher_read(STDOUT_FILENO);
        let_launcher_read(STDERR_FILENO);
        job.launcher->abort(code);
    }
    /* A code such as 256 must not read as success. */
    _exit(code != 0 && code % 256 == 0 ? EXIT_FAILURE : code);
}

void job_stand_apart(void)
{
    job.local_ranks = must_reallocate(job.local_ranks, sizeof(int));
    job.local_ranks[0] = job.rank;
    job.local_rank = 0;
    job.local_size = 1;
}

int job_local_rank_of(int rank)
{
    if (!job.local_ranks)
        return rank < job.size ? rank : -1;
    const int *found = bsearch(&rank, job.local_ranks, job.local_size, sizeof rank, compare_ints);
    return found ? (int)(found - job.local_ranks) : -1;
}
