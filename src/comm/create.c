#include "comm/create.h"

#include "base/memory.h"
#include "base/random.h"
#include "generated/coll.h"
#include "generated/comm.h"
#include "object/attribute.h"
#include "object/error.h"
#include "p2p/buffered.h"
#include "p2p/receive.h"

static uint64_t as_context(uint64_t bits)
{
    return bits / CONTEXT_LANES * CONTEXT_LANES;
}

uint64_t context_mint(void)
{
    return as_context(random_word());
}

uint64_t context_derive(struct comm *parent, uint64_t salt)
{
    return as_context(scramble(scramble(parent->context ^ scramble(++parent->child_count)) + salt));
}

static void destroy(struct object *object)
{
    struct comm *comm = (struct comm *)object;
    receive_retire_context(comm->context);
    scope_clear(&comm->scope);
    object_release(comm->local);
    object_release(comm->remote);
    object_release(comm->session);
    free(comm);
}

struct comm *comm_create(struct group *local, struct group *remote, uint64_t context, const struct comm *parent)
{
    struct comm *comm = must_allocate(sizeof *comm);
    scope_init(&comm->scope, KIND_COMM, parent ? parent->scope.errhandler : NULL, destroy);
    comm->context = context;
    comm->rank = local->rank;
    comm->local = object_retain(local);
    comm->remote = object_retain(remote);
    comm->session = parent && parent->session ? object_retain(parent->session) : NULL;
    return comm;
}

int ferry_comm_free(struct comm *comm)
{
    if (object_is_predefined(comm))
        return fail(MPI_ERR_COMM, "comm is %s, which cannot be freed",
                    comm == comm_world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    send_buffer_close(&comm->send_buffer);
    return attributes_delete_all(&comm->scope);
}

int ferry_comm_dup(struct comm *comm, struct comm **newcomm)
{
    struct comm *copy = comm_create(comm->local, comm->remote, context_derive(comm, 0), comm);
    int error = attributes_copy(&comm->scope, &copy->scope);
    if (error) {
        attributes_delete_all(&copy->scope);
        object_release(copy);
        return error;
    }
    *newcomm = copy;
    return MPI_SUCCESS;
}

struct wish {
    int color, key, rank;
};

static int compare_wishes(const void *first, const void *second)
{
    const struct wish *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static struct group *group_of_color(const struct group *all, struct wish *wishes, int color)
{
    int size = 0;
    for (int rank = 0; rank < all->size; rank++)
        if (wishes[rank].color == color)
            wishes[size++] = wishes[rank];
    qsort(wishes, size, sizeof *wishes, compare_wishes);
    int *processes = must_allocate(size * sizeof(int));
    for (int i = 0; i < size; i++)
        processes[i] = group_process(all, wishes[i].rank);
    struct group *group = group_from_list(processes, size);
    free(processes);
    return group;
}

int ferry_comm_split(struct comm *comm, int color, int key, struct comm **newcomm)
{
    if (color < 0 && color != MPI_UNDEFINED)
        return fail(MPI_ERR_ARG, "color is %d, but must be MPI_UNDEFINED or not negative", color);
    uint64_t context = context_derive(comm, (uint32_t)color);
    struct wish own = {color, key, comm->rank}, *wishes = must_allocate(comm->local->size * sizeof own);
    int error = ferry_allgather(&own, sizeof own, type_byte, wishes, sizeof own, type_byte, comm, COLL_BLOCKING, NULL);
    if (!error && color != MPI_UNDEFINED) {
        struct group *group = group_of_color(comm->local, wishes, color);
        *newcomm = comm_create(group, group, context, comm);
        object_release(group);
    }
    free(wishes);
    return error;
}
