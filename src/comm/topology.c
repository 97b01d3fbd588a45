#include "comm/topology.h"

#include "generated/topology.h"
#include "object/error.h"

#include <stdlib.h>

static void destroy(struct object *object)
{
    free(object);
}

struct topology *topology_create(int kind, int64_t numbers)
{
    struct topology *topology = calloc(1, sizeof *topology + numbers * sizeof(int));
    if (!topology) {
        fail_for_memory("the topology");
        return NULL;
    }
    object_init(&topology->object, destroy);
    topology->kind = kind;
    return topology;
}

int *topology_store(int **next, const int *source, int64_t count)
{
    int *copy = *next;
    if (source && count > 0)
        memcpy(copy, source, count * sizeof(int));
    *next += count;
    return copy;
}

int topology_check(const struct comm *comm, int kind)
{
    if (comm->topology && comm->topology->kind == kind)
        return MPI_SUCCESS;
    const char *name = kind == MPI_GRAPH ? "graph" : "distributed graph";
    return fail(MPI_ERR_TOPOLOGY, "%s has no %s topology", comm_label(comm), kind == MPI_CART ? "Cartesian" : name);
}

int topology_check_ranks(const char *name, const int *ranks, int64_t count, int size, int error)
{
    if (count > 0 && !ranks)
        return fail(MPI_ERR_ARG, "%s is NULL", name);
    for (int64_t i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            return fail(error, "%s[%" PRId64 "] is %d, but the ranks are 0 to %d", name, i, ranks[i], size - 1);
    return MPI_SUCCESS;
}

void topology_copy_out(int *to, int room, const int *from, int count)
{
    for (int i = 0; i < room && i < count; i++)
        to[i] = from[i];
}

int ferry_topo_test(struct comm *comm, int *status)
{
    *status = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}
