#include "object/comm.h"

#include "base/memory.h"
#include "generated/comm.h"

struct comm *comm_world, *comm_self;

static struct {
    struct comm **buckets;
    size_t bucket_count, count;
} table;

/* Contexts are hashes already. */
static struct comm **bucket_for(uint64_t context)
{
    return &table.buckets[context / CONTEXT_LANES & (table.bucket_count - 1)];
}

static void insert(struct comm *comm)
{
    struct comm **bucket = bucket_for(comm->context);
    comm->next_in_bucket = *bucket;
    *bucket = comm;
}

/* Without memory for that, the chains grow instead. */
static void grow_table(void)
{
    size_t old_count = table.bucket_count, count = old_count ? 2 * old_count : 16;
    struct comm **old = table.buckets;
    struct comm **buckets =
        old_count ? calloc(count, sizeof(struct comm *)) : must_allocate(count * sizeof(struct comm *));
    if (!buckets)
        return;
    table.buckets = buckets;
    table.bucket_count = count;
    for (size_t i = 0; i < old_count; i++)
        for (struct comm *comm = old[i], *next; comm; comm = next) {
            next = comm->next_in_bucket;
            insert(comm);
        }
    free(old);
}

void comm_enlist(struct comm *comm)
{
    if (table.count++ >= table.bucket_count)
        grow_table();
    insert(comm);
}

void comm_delist(struct comm *comm)
{
    struct comm **place = bucket_for(comm->context);
    while (*place != comm)
        place = &(*place)->next_in_bucket;
    *place = comm->next_in_bucket;
    table.count--;
}

struct comm *comm_by_context(uint64_t context)
{
    struct comm *comm = table.count ? *bucket_for(context) : NULL;
    while (comm && comm->context / CONTEXT_LANES != context / CONTEXT_LANES)
        comm = comm->next_in_bucket;
    return comm;
}

bool comm_search(bool (*test)(const struct comm *comm, const void *argument), const void *argument)
{
    for (size_t i = 0; i < table.bucket_count; i++)
        for (const struct comm *comm = table.buckets[i]; comm; comm = comm->next_in_bucket)
            if (test(comm, argument))
                return true;
    return false;
}

const char *comm_label(const struct comm *comm)
{
    return comm->scope.name && *comm->scope.name ? comm->scope.name : "the communicator";
}

int ferry_comm_rank(struct comm *comm, int *rank)
{
    *rank = comm->rank;
    return MPI_SUCCESS;
}

int ferry_comm_size(struct comm *comm, int *size)
{
    *size = comm->local->size;
    return MPI_SUCCESS;
}

int ferry_comm_group(struct comm *comm, struct group **group)
{
    *group = object_retain(comm->local);
    return MPI_SUCCESS;
}

int ferry_comm_remote_size(struct comm *comm, int *size)
{
    *size = comm->remote->size;
    return MPI_SUCCESS;
}

int ferry_comm_remote_group(struct comm *comm, struct group **group)
{
    *group = object_retain(comm->remote);
    return MPI_SUCCESS;
}

int ferry_comm_test_inter(struct comm *comm, int *flag)
{
    *flag = comm_is_inter(comm);
    return MPI_SUCCESS;
}

int ferry_comm_compare(struct comm *comm1, struct comm *comm2, int *result)
{
    int local = group_compare(comm1->local, comm2->local), remote = group_compare(comm1->remote, comm2->remote);
    if (comm1 == comm2)
        *result = MPI_IDENT;
    else if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL)
        *result = MPI_UNEQUAL;
    else
        *result = local == MPI_IDENT && remote == MPI_IDENT ? MPI_CONGRUENT : MPI_SIMILAR;
    return MPI_SUCCESS;
}
