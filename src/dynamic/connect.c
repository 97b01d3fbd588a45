#include "dynamic/connect.h"

#include "base/settings.h"
#include "comm/intercomm.h"
#include "comm/meeting.h"
#include "dynamic/time_limit.h"
#include "generated/coll.h"
#include "generated/dynamic.h"
#include "object/error.h"
#include "object/info.h"
#include "type/type.h"

#include <stdio.h>

/* Every rank's message should name the cause. */
static int share_error(struct comm *comm, int root, int error)
{
    struct {
        int error;
        char cause[EXPLANATION_SIZE];
    } outcome = {error};
    if (error)
        snprintf(outcome.cause, sizeof outcome.cause, "%s", explanation());
    int own_error = ferry_bcast(&outcome, sizeof outcome, type_byte, root, comm, COLL_BLOCKING, NULL);
    if (own_error || !outcome.error || comm->rank == root)
        return own_error ? own_error : outcome.error;
    const char *after_call = strstr(outcome.cause, ": ");
    return fail(outcome.error, "at the root, %s", after_call ? after_call + 2 : outcome.cause);
}

int connect_groups(struct comm *comm, int root, int error, const struct pairing *pairing, struct comm **intercomm)
{
    error = share_error(comm, root, error);
    if (error)
        return error;
    if (comm->rank != root)
        return intercomm_bridge(comm, root, NULL, intercomm);
    struct group *own = group_from_range(group_process(comm->local, root), 1, 1);
    struct group *other = group_from_range(pairing->process, 1, 1);
    struct comm line = meeting_of(own, other, pairing->id);
    error = intercomm_bridge(comm, root, &(struct bridge){.line = &line}, intercomm);
    object_release(own);
    object_release(other);
    return error;
}

static int read_arguments(const char *port_name, const struct info *info, double *seconds)
{
    const char *text = info_get(info, "timeout");
    char *end = NULL;
    if (!port_name)
        return fail(MPI_ERR_PORT, "port_name is NULL at the root");
    if (text)
        *seconds = strtod(text, &end);
    if (text && (*end || end == text || !(*seconds >= 0 && *seconds <= NO_TIME_LIMIT)))
        return fail(MPI_ERR_INFO_VALUE, "the info key \"timeout\" is \"%s\", but must be a number of seconds", text);
    return MPI_SUCCESS;
}

static int accept_at_root(const char *port_name, const struct info *info, struct pairing *pairing)
{
    double seconds = NO_TIME_LIMIT;
    int error = read_arguments(port_name, info, &seconds);
    if (error)
        return error;
    struct port *port = port_find(port_name);
    return port ? port_accept(port, seconds, NULL, pairing) : fail_as_explained(MPI_ERR_PORT);
}

int ferry_comm_accept(const char *port_name, struct info *info, int root, struct comm *comm, struct comm **newcomm)
{
    struct pairing pairing = {0};
    int error = comm->rank == root ? accept_at_root(port_name, info, &pairing) : MPI_SUCCESS;
    return connect_groups(comm, root, error, &pairing, newcomm);
}

int ferry_comm_connect(const char *port_name, struct info *info, int root, struct comm *comm, struct comm **newcomm)
{
    struct pairing pairing = {0};
    double seconds = (double)settings.connect_timeout;
    int error = MPI_SUCCESS;
    if (comm->rank == root && !(error = read_arguments(port_name, info, &seconds)))
        error = port_call(port_name, seconds, &pairing);
    return connect_groups(comm, root, error, &pairing, newcomm);
}
