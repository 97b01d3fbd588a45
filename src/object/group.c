#include "object/group.h"

#include "base/memory.h"
#include "boot/job.h"
#include "generated/groups.h"
#include "object/error.h"

struct group group_empty = {.rank = MPI_UNDEFINED, .stride = 1};

static struct pool records = {.block_size = sizeof(struct group), .spare_cap = 16};

AT_LOAD void predefine(void)
{
    object_predefine(&group_empty.object, KIND_GROUP, HANDLE_BITS(MPI_GROUP_EMPTY));
}

static void destroy(struct object *object)
{
    struct group *group = (struct group *)object;
    free(group->members);
    free(group->by_process);
    free(group->layout);
    object_release(group->session);
    pool_give(&records, group);
}

static struct group *create(int first, int stride, int size)
{
    struct group *group = pool_take(&records);
    *group = (struct group){.size = size, .rank = MPI_UNDEFINED, .first = first, .stride = stride};
    object_init(&group->object, destroy);
    return group;
}

struct group *group_from_range(int first, int stride, int size)
{
    if (size == 0)
        return object_retain(&group_empty);
    struct group *group = create(first, stride, size);
    group->rank = group_rank_of(group, job.rank);
    return group;
}

struct group *group_from_list(const int *processes, int size)
{
    int stride = size > 1 ? processes[1] - processes[0] : 1, regular = 1;
    while (regular < size && processes[regular] - processes[regular - 1] == stride)
        regular++;
    if (regular >= size)
        return group_from_range(size ? processes[0] : 0, stride, size);
    struct group *group = create(0, 1, size);
    group->members = memcpy(must_allocate(size * sizeof(int)), processes, size * sizeof(int));
    for (int rank = 0; rank < size; rank++)
        if (processes[rank] == job.rank)
            group->rank = rank;
    return group;
}

struct group *group_inherit(struct group *group, const struct group *origin)
{
    if (origin->session && !group->session && group != &group_empty)
        group->session = object_retain(origin->session);
    return group;
}

struct group *group_select(struct group *group, const int *ranks, int size)
{
    if (!ranks && size == group->size)
        return object_retain(group);
    if (!ranks && !group->members)
        return group_inherit(group_from_range(group->first, group->stride, size), group);
    int *processes = must_reallocate(NULL, (size + 1) * sizeof(int));
    for (int i = 0; i < size; i++)
        processes[i] = group_process(group, ranks ? ranks[i] : i);
    struct group *selection = group_from_list(processes, size);
    free(processes);
    return group_inherit(selection, group);
}

static int compare_members(const void *a, const void *b, void *members)
{
    return ((int *)members)[*(const int *)a] - ((int *)members)[*(const int *)b];
}

int group_rank_of(struct group *group, int process)
{
    if (!group->members) {
        int distance = process - group->first, rank = distance / group->stride;
        return distance % group->stride == 0 && rank >= 0 && rank < group->size ? rank : MPI_UNDEFINED;
    }
    if (!group->by_process) {
        group->by_process = must_allocate(group->size * sizeof(int));
        for (int rank = 0; rank < group->size; rank++)
            group->by_process[rank] = rank;
        qsort_r(group->by_process, group->size, sizeof(int), compare_members, group->members);
    }
    for (int low = 0, high = group->size; low < high;) {
        int middle = low + (high - low) / 2, rank = group->by_process[middle];
        if (group->members[rank] == process)
            return rank;
        if (group->members[rank] < process)
            low = middle + 1;
        else
            high = middle;
    }
    return MPI_UNDEFINED;
}

int group_compare(struct group *a, struct group *b)
{
    if (a->size != b->size)
        return MPI_UNEQUAL;
    int result = MPI_IDENT;
    for (int rank = 0; a != b && rank < a->size; rank++) {
        int other = group_rank_of(b, group_process(a, rank));
        if (other == MPI_UNDEFINED)
            return MPI_UNEQUAL;
        if (other != rank)
            result = MPI_SIMILAR;
    }
    return result;
}

int ferry_group_compare(struct group *group1, struct group *group2, int *result)
{
    *result = group_compare(group1, group2);
    return MPI_SUCCESS;
}

int ferry_group_size(struct group *group, int *size)
{
    *size = group->size;
    return MPI_SUCCESS;
}

int ferry_group_rank(struct group *group, int *rank)
{
    *rank = group->rank;
    return MPI_SUCCESS;
}

int ferry_group_free(struct group *group)
{
    (void)group;
    return MPI_SUCCESS;
}

int ferry_group_translate_ranks(struct group *group1, int n, const int ranks1[], struct group *group2, int ranks2[])
{
    for (int i = 0; i < n; i++) {
        int rank = ranks1[i];
        if (rank != MPI_PROC_NULL && (rank < 0 || rank >= group1->size))
            return fail(MPI_ERR_RANK, "ranks1[%d] is %d, but group1 has %d ranks", i, rank, group1->size);
        ranks2[i] = rank == MPI_PROC_NULL ? rank : group_rank_of(group2, group_process(group1, rank));
    }
    return MPI_SUCCESS;
}
