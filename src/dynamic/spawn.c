/* The parents' side of a spawn. The root opens a port, has the children started with its name, and accepts them. */
#include "base/settings.h"
#include "boot/job.h"
#include "dynamic/children.h"
#include "dynamic/commands.h"
#include "dynamic/connect.h"
#include "generated/coll.h"
#include "generated/dynamic.h"
#include "object/error.h"
#include "type/type.h"

/* As the user gave them. They count only at the root. */
struct order {
    int count;
    char **commands, ***argvs;
    const int *maxprocs;
    const struct info *info; /* for one command... */
    const MPI_Info *infos;   /* ...or for each */
};

/* What the root holds during a spawn. */
struct birth {
    struct spawn spawn;
    struct port *port;
    struct children *children; /* NULL where the job's own launcher starts them */
    struct pairing pairing;
    int64_t wanted; /* the length of array_of_errcodes */
};

static int check_order(const struct order *order, int64_t *wanted)
{
    if (order->count < 1)
        return fail(MPI_ERR_ARG, "count is %d, but there must be a command", order->count);
    if (!order->commands || !order->maxprocs)
        return fail(MPI_ERR_ARG, "array_of_commands or array_of_maxprocs is NULL at the root");
    for (int i = 0; i < order->count; i++)
        *wanted += max64(order->maxprocs[i], 0);
    if (*wanted >= 1 && *wanted <= MOST_RANKS)
        return MPI_SUCCESS;
    int64_t total = *wanted;
    *wanted = 0;
    return fail(MPI_ERR_ARG, "maxprocs must add up to between 1 and %d, not %" PRId64, MOST_RANKS, total);
}

/* Leaves out the commands that get no ranks. */
static int prepare(const struct order *order, struct spawn *spawn)
{
    spawn->commands = must_allocate(order->count * sizeof *spawn->commands);
    for (int i = 0; i < order->count; i++) {
        const struct info *info = order->info;
        if (order->infos && order->infos[i] != MPI_INFO_NULL &&
            !(info = handle_find(KIND_INFO, HANDLE_BITS(order->infos[i]))))
            return fail(MPI_ERR_INFO, "array_of_info[%d] is no info object", i);
        struct spawn_command command = {0};
        int error = command_prepare(&command, order->commands[i], order->argvs ? order->argvs[i] : NULL,
                                    order->maxprocs[i], info);
        if (!error && command.ranks > 0)
            spawn->commands[spawn->count++] = command;
        else
            command_clear(&command);
        if (error)
            return error;
    }
    return spawn->count ? MPI_SUCCESS : fail(MPI_ERR_SPAWN, "the info key \"soft\" leaves no ranks to start");
}

/* Returns NULL where the children need an mpiexec of their own. */
static const struct launcher_services *services_for(const struct spawn *spawn)
{
    for (int i = 0; job.services && job.services->can_spawn && i < spawn->count; i++)
        if (!job.services->can_spawn(&spawn->commands[i]))
            return NULL;
    return job.services;
}

static int start_children(struct birth *birth)
{
    const struct launcher_services *services = services_for(&birth->spawn);
    birth->port = port_open(services || children_may_leave_host(&birth->spawn));
    if (!birth->port)
        return fail_as_explained(MPI_ERR_SPAWN);
    birth->spawn.port = birth->port->name;
    if (services ? !services->spawn(&birth->spawn) : !(birth->children = children_start(&birth->spawn)))
        return fail_as_explained(MPI_ERR_SPAWN);
    struct children *children = birth->children;
    if (!port_accept(birth->port, (double)settings.peer_timeout, children ? &children->has_ended : NULL,
                     &birth->pairing))
        return MPI_SUCCESS;
    const char *program = birth->spawn.commands[0].arguments.items[0];
    if (!children || !children->has_ended)
        return fail(MPI_ERR_SPAWN, "%s did not call MPI_Init within %" PRId64 " s (FERRY_PEER_TIMEOUT)", program,
                    settings.peer_timeout);
    return children->status ? fail(MPI_ERR_SPAWN, "the children did not start: %s", children->report)
                            : fail(MPI_ERR_SPAWN, "%s exited without calling MPI_Init", program);
}

static void clear(struct birth *birth, const struct group *started)
{
    if (birth->children && started)
        children_adopt(birth->children, started);
    else if (birth->children)
        children_abandon(birth->children);
    if (birth->port)
        port_close(birth->port);
    for (int i = 0; i < birth->spawn.count; i++)
        command_clear(&birth->spawn.commands[i]);
    free(birth->spawn.commands);
}

static int spawn(const struct order *order, int root, struct comm *comm, struct comm **intercomm, int *errcodes)
{
    struct birth birth = {0};
    int root_error = comm->rank == root ? check_order(order, &birth.wanted) : MPI_SUCCESS;
    int error = ferry_bcast(&birth.wanted, sizeof birth.wanted, type_byte, root, comm, COLL_BLOCKING, NULL);
    if (error)
        return error;
    if (comm->rank == root && !root_error && !(root_error = prepare(order, &birth.spawn)))
        root_error = start_children(&birth);
    error = connect_groups(comm, root, root_error, &birth.pairing, intercomm);
    const struct group *started = error ? NULL : (*intercomm)->remote;
    clear(&birth, started);
    for (int i = 0; errcodes && i < birth.wanted; i++)
        errcodes[i] = started && i < started->size ? MPI_SUCCESS : MPI_ERR_SPAWN;
    return error;
}

int ferry_comm_spawn(const char *command, char **argv, int maxprocs, struct info *info, int root, struct comm *comm,
                     struct comm **intercomm, int *array_of_errcodes)
{
    struct order order = {1, (char **)&command, &argv, &maxprocs, .info = info};
    return spawn(&order, root, comm, intercomm, array_of_errcodes);
}

int ferry_comm_spawn_multiple(int count, char **array_of_commands, char ***array_of_argv, const int *array_of_maxprocs,
                              const MPI_Info *array_of_info, int root, struct comm *comm, struct comm **intercomm,
                              int *array_of_errcodes)
{
    struct order order = {count, array_of_commands, array_of_argv, array_of_maxprocs, .infos = array_of_info};
    return spawn(&order, root, comm, intercomm, array_of_errcodes);
}
