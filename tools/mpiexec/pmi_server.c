#include "pmi_server.h"

#include "crew.h"
#include "debugger.h"

#include "base/memory.h"

#include <errno.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static void *store; /* a tree of "key\0value" strings */
static int ranks_in_barrier, barriers_passed;

PRINTF_LIKE(2) static void reply(const struct rank *rank, const char *format, ...)
{
    char text[PMI_LINE_SIZE + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* A rank that asks without reading the answers loses them, and cannot block the others. */
    send(rank->pmi_fd, text, strlen(text), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void put(const struct rank *rank, const char *key, const char *value)
{
    char *entry = must_allocate(strlen(key) + strlen(value) + 2);
    memcpy(stpcpy(entry, key) + 1, value, strlen(value) + 1);
    char **node = tsearch(entry, &store, compare_keys);
    if (node && *node != entry) {
        free(*node);
        *node = entry;
    }
    reply(rank, "cmd=put_result rc=%d\n", node ? 0 : -1);
}

static void get(const struct rank *rank, const char *key)
{
    char **node = tfind(key, &store, compare_keys);
    if (strcmp(key, "PMI_process_mapping") == 0)
        reply(rank, "cmd=get_result rc=0 value=(vector,(0,1,%d))\n", job.size);
    else if (node)
        reply(rank, "cmd=get_result rc=0 value=%s\n", *node + strlen(key) + 1);
    else
        reply(rank, "cmd=get_result rc=-1 msg=key_not_found\n");
}

const char *pmi_value_of(const struct rank *rank, const char *key)
{
    char full_key[PMI_KEY_SIZE];
    int length = snprintf(full_key, sizeof full_key, "ferry-%s-%d", key, rank->number);
    char **node = tfind(full_key, &store, compare_keys);
    return node ? *node + length + 1 : NULL;
}

void pmi_check_barrier(void)
{
    for (int i = 0; ranks_in_barrier > 0 && job.running_count < job.started_count && i < job.size; i++)
        if (job.ranks[i].pid && !job.ranks[i].is_running && job.ranks[i].barriers_entered <= barriers_passed)
            job_fail(1, "rank %d (%s) exited without calling MPI_Init, and the others wait for it", i,
                     options.programs[job.ranks[i].program].arguments[0]);
}

static void enter_barrier(struct rank *rank)
{
    if (rank->waits_in_barrier)
        return;
    rank->waits_in_barrier = true;
    rank->barriers_entered++;
    if (++ranks_in_barrier < job.size) {
        pmi_check_barrier();
        return;
    }
    ranks_in_barrier = 0;
    barriers_passed++;
    debugger_announce_ranks();
    crews_alert();
}

void pmi_release_barrier(int first, int end)
{
    for (struct rank *rank = &job.ranks[first]; rank < &job.ranks[end]; rank++) {
        if (rank->waits_in_barrier && rank->barriers_entered <= barriers_passed) {
            rank->waits_in_barrier = false;
            reply(rank, "cmd=barrier_out\n");
        }
    }
}

static void abort_job(const struct rank *rank, int code)
{
    job_fail(code != 0 && code % 256 == 0 ? 1 : code & 255, "rank %d aborted the job with code %d", rank->number, code);
}

static void answer(struct rank *rank, char *text)
{
    struct pmi_line line;
    pmi_line_parse(&line, text);
    const char *command = pmi_line_field(&line, "cmd");
    if (strcmp(command, "init") == 0) {
        rank->has_initialized = true;
        rank->has_finalized = false;
        reply(rank, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n");
    } else if (strcmp(command, "get_maxes") == 0) {
        reply(rank, "cmd=maxes kvsname_max=256 keylen_max=%d vallen_max=%d rc=0\n", PMI_KEY_SIZE, PMI_VALUE_SIZE);
    } else if (strcmp(command, "get_my_kvsname") == 0) {
        reply(rank, "cmd=my_kvsname kvsname=ferry_%d rc=0\n", getpid());
    } else if (strcmp(command, "get_appnum") == 0) {
        reply(rank, "cmd=appnum appnum=%d rc=0\n", rank->program);
    } else if (strcmp(command, "get_universe_size") == 0) {
        reply(rank, "cmd=universe_size size=-1 rc=0\n");
    } else if (strcmp(command, "put") == 0) {
        put(rank, pmi_line_field(&line, "key"), pmi_line_field(&line, "value"));
    } else if (strcmp(command, "get") == 0) {
        get(rank, pmi_line_field(&line, "key"));
    } else if (strcmp(command, "barrier_in") == 0) {
        enter_barrier(rank);
    } else if (strcmp(command, "finalize") == 0) {
        rank->has_finalized = true;
        reply(rank, "cmd=finalize_ack rc=0\n");
    } else if (strcmp(command, "abort") == 0) {
        abort_job(rank, (int)strtol(pmi_line_field(&line, "exitcode"), NULL, 10));
    } else {
        job_fail(1, "rank %d sent the PMI command \"%.40s\", which mpiexec does not know", rank->number, command);
    }
}

void pmi_serve(struct rank *rank)
{
    size_t room = sizeof rank->request - rank->request_length;
    ssize_t length = recv(rank->pmi_fd, rank->request + rank->request_length, room, MSG_DONTWAIT);
    if (length < 0 && errno == EAGAIN)
        return;
    if (length <= 0) {
        if (room == 0)
            job_fail(1, "rank %d sent a PMI line of over %d bytes", rank->number, PMI_LINE_SIZE);
        close(rank->pmi_fd);
        rank->pmi_fd = -1;
        return;
    }
    rank->request_length += length;
    for (char *end; (end = memchr(rank->request, '\n', rank->request_length));) {
        *end++ = '\0';
        answer(rank, rank->request);
        rank->request_length -= end - rank->request;
        memmove(rank->request, end, rank->request_length);
    }
}
