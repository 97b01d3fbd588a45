/* The calls that make a group out of others. */
#include "base/memory.h"
#include "generated/groups.h"
#include "object/error.h"
#include "object/group.h"

/* Appends the members of `group` that are in `filter`, or those that are not. Returns the new size. */
static int append_members(int *processes, int size, struct group *group, struct group *filter, bool is_in)
{
    for (int rank = 0; rank < group->size; rank++) {
        int process = group_process(group, rank);
        if ((group_rank_of(filter, process) != MPI_UNDEFINED) == is_in)
            processes[size++] = process;
    }
    return size;
}

/* All of `base`, and then a filtered `group`. */
static int combine(struct group *base, struct group *group, struct group *filter, bool is_in, struct group **result)
{
    int *processes = must_allocate(((size_t)base->size + group->size) * sizeof(int));
    int size = append_members(processes, 0, base, &group_empty, false);
    *result = group_from_list(processes, append_members(processes, size, group, filter, is_in));
    group_inherit(group_inherit(*result, base), group);
    free(processes);
    return MPI_SUCCESS;
}

int ferry_group_union(struct group *group1, struct group *group2, struct group **newgroup)
{
    return combine(group1, group2, group1, false, newgroup);
}

int ferry_group_intersection(struct group *group1, struct group *group2, struct group **newgroup)
{
    return combine(&group_empty, group1, group2, true, newgroup);
}

int ferry_group_difference(struct group *group1, struct group *group2, struct group **newgroup)
{
    return combine(&group_empty, group1, group2, false, newgroup);
}

/* Ranks that a call lists, each at most once. */
struct choice {
    struct group *group;
    const char *argument;
    bool *is_chosen;
    int *processes, size;
};

static struct choice choice_begin(struct group *group, const char *argument)
{
    return (struct choice){group, argument, must_allocate(group->size), must_allocate(group->size * sizeof(int)), 0};
}

static int choose(struct choice *choice, int index, int64_t rank)
{
    if (rank < 0 || rank >= choice->group->size)
        return fail(MPI_ERR_RANK, "%s[%d] names rank %" PRId64 ", but the group has %d ranks", choice->argument, index,
                    rank, choice->group->size);
    if (choice->is_chosen[rank])
        return fail(MPI_ERR_RANK, "%s[%d] names rank %" PRId64 " again", choice->argument, index, rank);
    choice->is_chosen[rank] = true;
    choice->processes[choice->size++] = group_process(choice->group, (int)rank);
    return MPI_SUCCESS;
}

static int choice_end(struct choice *choice, int error, bool keeps_chosen, struct group **result)
{
    if (!keeps_chosen) {
        choice->size = 0;
        for (int rank = 0; rank < choice->group->size; rank++)
            if (!choice->is_chosen[rank])
                choice->processes[choice->size++] = group_process(choice->group, rank);
    }
    if (!error)
        *result = group_inherit(group_from_list(choice->processes, choice->size), choice->group);
    free(choice->is_chosen);
    free(choice->processes);
    return error;
}

static int select_ranks(struct group *group, int n, const int ranks[], bool keeps_chosen, struct group **result)
{
    struct choice choice = choice_begin(group, "ranks");
    int error = MPI_SUCCESS;
    for (int i = 0; i < n && !error; i++)
        error = choose(&choice, i, ranks[i]);
    return choice_end(&choice, error, keeps_chosen, result);
}

static int select_ranges(struct group *group, int n, int ranges[][3], bool keeps_chosen, struct group **result)
{
    if (n > 0 && !ranges)
        return fail(MPI_ERR_ARG, "ranges is NULL");
    struct choice choice = choice_begin(group, "ranges");
    int error = MPI_SUCCESS;
    for (int i = 0; i < n && !error; i++) {
        int64_t first = ranges[i][0], last = ranges[i][1], stride = ranges[i][2];
        if (stride == 0 || (last - first) * stride < 0)
            error = fail(MPI_ERR_ARG, "ranges[%d] cannot get from %d to %d in steps of %d", i, ranges[i][0],
                         ranges[i][1], ranges[i][2]);
        for (int64_t step = 0; !error && stride != 0 && step <= (last - first) / stride; step++)
            error = choose(&choice, i, first + step * stride);
    }
    return choice_end(&choice, error, keeps_chosen, result);
}

int ferry_group_incl(struct group *group, int n, const int ranks[], struct group **newgroup)
{
    return select_ranks(group, n, ranks, true, newgroup);
}

int ferry_group_excl(struct group *group, int n, const int ranks[], struct group **newgroup)
{
    return select_ranks(group, n, ranks, false, newgroup);
}

int ferry_group_range_incl(struct group *group, int n, int ranges[][3], struct group **newgroup)
{
    return select_ranges(group, n, ranges, true, newgroup);
}

int ferry_group_range_excl(struct group *group, int n, int ranges[][3], struct group **newgroup)
{
    return select_ranges(group, n, ranges, false, newgroup);
}
