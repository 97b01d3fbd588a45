#include "comm/split.h"

#include "base/memory.h"
#include "coll/occasion.h"
#include "comm/create.h"
#include "generated/comm.h"
#include "object/error.h"

struct wish {
    uint64_t color;
    int key, rank;
};

static int compare_wishes(const void *first, const void *second)
{
    const struct wish *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

/* Among a few ranks, malloc and qsort would take longer than the messages. */
enum { FEW_RANKS = 16 };

static void sort_wishes(struct wish *wishes, int count)
{
    if (count > FEW_RANKS) {
        qsort(wishes, count, sizeof *wishes, compare_wishes);
        return;
    }
    for (int i = 1; i < count; i++) {
        struct wish wish = wishes[i];
        int place = i;
        for (; place > 0 && wishes[place - 1].key > wish.key; place--)
            wishes[place] = wishes[place - 1];
        wishes[place] = wish;
    }
}

/* Finds those of comm->remote who wish for the same color, in the order of their keys. */
static int gather_group(struct comm *comm, const struct wish *own, struct group **group)
{
    struct wish few_wishes[FEW_RANKS], *wishes = few_wishes;
    int few_processes[FEW_RANKS], *processes = few_processes, all = comm->remote->size, size = 0;
    if (all > FEW_RANKS) {
        wishes = must_reallocate(NULL, all * (sizeof *wishes + sizeof *processes));
        processes = (int *)(wishes + all);
    }
    int error = allgather_for(comm, OCCASION_SPLIT, own, wishes, sizeof *own);
    for (int rank = 0; rank < all && !error && own->color != NO_COLOR; rank++)
        if (wishes[rank].color == own->color)
            wishes[size++] = wishes[rank];
    sort_wishes(wishes, size);
    for (int i = 0; i < size; i++)
        processes[i] = group_process(comm->remote, wishes[i].rank);
    *group = group_inherit(group_from_list(processes, size), comm->remote);
    if (all > FEW_RANKS)
        free(wishes);
    return error;
}

int comm_split(struct comm *comm, uint64_t color, int key, struct comm **newcomm)
{
    uint64_t context = context_derive(comm, color);
    struct wish own = {color, key, comm->rank};
    struct group *local = NULL, *remote;
    int error = gather_group(comm, &own, &remote);
    if (!error && comm_is_inter(comm))
        error = gather_group(comm->local_comm, &own, &local);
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
