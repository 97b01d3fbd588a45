/* The client of PMI-1, which Ferry's mpiexec, Hydra and Slurm all serve on the descriptor PMI_FD. */
#include "boot/pmi.h"

#include "base/memory.h"
#include "base/pmi_line.h"
#include "base/say.h"
#include "boot/job.h"
#include "boot/process_mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static int fd = -1;
static char store[256]; /* the name of the job's key-value store */
static char reply_text[PMI_LINE_SIZE];
static struct pmi_line reply;

static bool send_line(const char *text, size_t length)
{
    while (length > 0) {
        ssize_t sent = send(fd, text, length, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return explain("cannot write to the launcher on PMI_FD=%d: %m", fd);
        text += max64(sent, 0);
        length -= max64(sent, 0);
    }
    return true;
}

/* The launcher speaks only when asked, so nothing follows the line. */
static bool receive_line(void)
{
    size_t length = 0;
    while (length == 0 || reply_text[length - 1] != '\n') {
        ssize_t got = read(fd, reply_text + length, sizeof reply_text - 1 - length);
        if (got == 0 || (got < 0 && errno != EINTR))
            return explain("the launcher hung up on PMI_FD=%d", fd);
        length += max64(got, 0);
    }
    reply_text[length] = '\0';
    pmi_line_parse(&reply, reply_text);
    return true;
}

bool pmi_ask_with(const char *expected, const char *text)
{
    if (!send_line(text, strlen(text)) || !receive_line())
        return false;
    /* Hydra leaves "rc=0" out of some replies. */
    if (strcmp(pmi_line_field(&reply, "cmd"), expected) != 0 || strtol(pmi_line_field(&reply, "rc"), NULL, 10) != 0)
        return explain("the launcher refused \"%.*s\": %s", (int)strcspn(text, " \n"), text,
                       pmi_line_field(&reply, "msg"));
    return true;
}

bool pmi_ask(const char *expected, const char *format, ...)
{
    char text[PMI_LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return pmi_ask_with(expected, text);
}

const char *pmi_reply_field(const char *name)
{
    return pmi_line_field(&reply, name);
}

static int number_or_unknown(const char *text)
{
    char *end;
    long number = text ? strtol(text, &end, 10) : -1;
    return number < 0 || number > INT_MAX || end == text || *end ? -1 : (int)number;
}

static bool learn_hosts(void)
{
    if (job.size == 1)
        return true;
    if (!pmi_ask("get_result", "cmd=get kvsname=%s key=PMI_process_mapping\n", store))
        return false;
    job.hosts = must_allocate(job.size * sizeof(int));
    const char *mapping = pmi_line_field(&reply, "value");
    return process_mapping_parse(mapping, job.hosts, job.size) ||
           explain("the launcher's PMI_process_mapping is malformed: \"%s\"", mapping);
}

static bool pmi_connect(void)
{
    int rank = number_or_unknown(getenv("PMI_RANK")), size = number_or_unknown(getenv("PMI_SIZE"));
    if (rank < 0 || rank >= size)
        return explain("PMI_FD is set, but PMI_RANK and PMI_SIZE do not name a rank of a job");
    job.rank = rank;
    job.size = size;
    fd = number_or_unknown(getenv("PMI_FD"));
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    struct ucred creator;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &creator, &(socklen_t){sizeof creator}) == 0)
        job.launcher_pid = creator.pid;
    if (!pmi_ask("response_to_init", "cmd=init pmi_version=1 pmi_subversion=1\n") ||
        !pmi_ask("my_kvsname", "cmd=get_my_kvsname\n"))
        return false;
    job.launcher = &pmi_launcher;
    snprintf(store, sizeof store, "%s", pmi_line_field(&reply, "kvsname"));
    /* Hydra's name for it. */
    if (strncmp(store, "kvs_", strlen("kvs_")) == 0)
        job.services = &pmi_services;
    return learn_hosts();
}

static bool pmi_put(const char *key, const char *value)
{
    return pmi_ask("put_result", "cmd=put kvsname=%s key=ferry-%s-%d value=%s\n", store, key, job.rank, value);
}

static bool pmi_exchange(void)
{
    return pmi_ask("barrier_out", "cmd=barrier_in\n");
}

bool pmi_get_key(const char *key, char *value, size_t size)
{
    if (!pmi_ask("get_result", "cmd=get kvsname=%s key=%s\n", store, key))
        return false;
    snprintf(value, size, "%s", pmi_line_field(&reply, "value"));
    return true;
}

static bool pmi_get(int rank, const char *key, char *value, size_t size)
{
    char whole_key[PMI_KEY_SIZE];
    snprintf(whole_key, sizeof whole_key, "ferry-%s-%d", key, rank);
    return pmi_get_key(whole_key, value, size);
}

static int pmi_app_number(void)
{
    return pmi_ask("appnum", "cmd=get_appnum\n") ? number_or_unknown(pmi_line_field(&reply, "appnum")) : -1;
}

static int pmi_universe_size(void)
{
    return pmi_ask("universe_size", "cmd=get_universe_size\n") ? number_or_unknown(pmi_line_field(&reply, "size")) : -1;
}

static void pmi_abort(int code)
{
    char text[48];
    send_line(text, snprintf(text, sizeof text, "cmd=abort exitcode=%d\n", code));
}

static void pmi_disconnect(void)
{
    pmi_ask("finalize_ack", "cmd=finalize\n");
    close(fd);
}

const struct launcher pmi_launcher = {
    pmi_connect, pmi_put, pmi_exchange, pmi_get, pmi_app_number, pmi_universe_size, pmi_abort, pmi_disconnect,
};
