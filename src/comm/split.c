#include "comm/split.h"

#include "base/memory.h"
#include "comm/create.h"
#include "generated/coll.h"
#include "generated/comm.h"
#include "object/error.h"
#include "type/type.h"

struct wish {
    uint64_t color;
    int key, rank;
};

static int compare_wishes(const void *first, const void *second)
{
    const struct wish *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

/* Finds those of comm->remote who wish for the same color, in the order of their keys. */
static int gather_group(struct comm *comm, struct wish own, struct group **group)
{
    int all = comm->remote->size, size = 0;
    struct wish *wishes = must_reallocate(NULL, all * (sizeof own + sizeof(int)));
    int *ranks = (int *)(wishes + all);
    int error = ferry_allgather(&own, sizeof own, type_byte, wishes, sizeof own, type_byte, comm, COLL_BLOCKING, NULL);
    for (int rank = 0; rank < all && !error && own.color != NO_COLOR; rank++)
        if (wishes[rank].color == own.color)
            wishes[size++] = wishes[rank];
    qsort(wishes, size, sizeof own, compare_wishes);
    for (int i = 0; i < size; i++)
        ranks[i] = wishes[i].rank;
    *group = group_select(comm->remote, ranks, size);
    free(wishes);
    return error;
}

int comm_split(struct comm *comm, uint64_t color, int key, struct comm **newcomm)
{
    uint64_t context = context_derive(comm, color);
    struct wish own = {color, key, comm->rank};
    struct group *local = NULL, *remote;
    int error = gather_group(comm, own, &remote);
    if (!error && comm_is_inter(comm))
        error = gather_group(comm->local_comm, own, &local);
    if (!error && remote->size > 0)
        *newcomm = comm_create(local ? local : remote, remote, context, comm);
    object_release(local);
    object_release(remote);
    return error;
}

/* A rank with a bad color still takes part, so that the others are not left waiting. */
int ferry_comm_split(struct comm *comm, int color, int key, struct comm **newcomm)
{
    int error = comm_split(comm, color < 0 ? NO_COLOR : (uint64_t)color + 1, key, newcomm);
    if (color < 0 && color != MPI_UNDEFINED)
        return fail(MPI_ERR_ARG, "color is %d, but must be MPI_UNDEFINED or not negative", color);
    return error;
}
