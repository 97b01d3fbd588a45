/* Groups: ordered sets of process numbers (boot/process.h). They never change once made. */
#pragma once
#include "object/object.h"

struct group {
    struct object object;
    int size;
    int rank;          /* of this process, or MPI_UNDEFINED */
    int first, stride; /* describe the members where `members` is NULL */
    int *members;
    int *by_process; /* the ranks, sorted by process; made on first use */
    uint8_t spread;  /* this and `layout` are made on first use too, by coll/team.c */
    struct layout *layout;
    struct session *session; /* NULL, or a reference to the session that it derives from */
};

INTERNAL struct group group_empty;

static inline int group_process(const struct group *group, int rank)
{
    return likely(!group->members) ? group->first + rank * group->stride : group->members[rank];
}

/* Returns MPI_UNDEFINED for a process that is no member. */
int group_rank_of(struct group *group, int process);

/* These return a reference. */
struct group *group_from_range(int first, int stride, int size);
struct group *group_from_list(const int *processes, int size);

/* The members that have these ranks. With NULL, the first `size`. */
struct group *group_select(struct group *group, const int *ranks, int size);

/* Makes a group that was just made part of its origin's session, and returns it. */
struct group *group_inherit(struct group *group, const struct group *origin);

/* Returns MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int group_compare(struct group *a, struct group *b);
