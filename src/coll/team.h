/* The ranks that an algorithm runs among: a group, or those of its members that share a host or lead one. */
#pragma once
#include "object/comm.h"

/* Where a team's members are. All of them come to the same answer. */
enum spread {
    SPREAD_UNKNOWN,
    ON_ONE_HOST,
    ON_CROWDED_HOST,
    ALL_APART, /* or of several jobs, which do not know each other's hosts */
    IN_TWO_LEVELS,
};

struct team {
    struct group *group;
    const int *members; /* their ranks in the group, or NULL for all of it */
    int rank, size;
    enum spread spread;
    enum context_lane lane;
};

/* Of a group that is IN_TWO_LEVELS. Hosts are numbered in the order of their leaders, which are their lowest ranks. */
struct layout {
    int host_count, neighbour_count;
    int place;        /* this rank's, among the neighbours */
    bool is_in_order; /* each host has one range of ranks */
    int *host_of;     /* by rank */
    int *leaders;     /* by host */
    int *neighbours;  /* the ranks on this host */
    int storage[];
};

/* Sets the group's spread and layout. `hosts` has a number below `host_limit` for each rank. */
void group_lay_out(struct group *group, const int *hosts, int host_limit);
void group_find_spread(struct group *group);

/* This rank's side of the communicator. */
static inline struct team local_team(const struct comm *comm)
{
    struct group *group = comm->local;
    if (unlikely(group->spread == SPREAD_UNKNOWN))
        group_find_spread(group);
    return (struct team){group,       NULL,          comm->rank,
                         group->size, group->spread, comm_is_inter(comm) ? LANE_LOCAL_COLLECTIVE : LANE_COLLECTIVE};
}

/* The other side of an intercommunicator, with this rank's place in its own. */
static inline struct team remote_team(const struct comm *comm)
{
    return (struct team){comm->remote, NULL, comm->rank, comm->remote->size, ALL_APART, LANE_COLLECTIVE};
}

static inline int team_member(const struct team *team, int place)
{
    return team->members ? team->members[place] : place;
}

static inline bool team_shares_host(const struct team *team)
{
    return team->spread == ON_ONE_HOST || team->spread == ON_CROWDED_HOST;
}

/* The two levels of a team. Only a rank that is first on its host is among the leaders. */
struct team host_team(const struct team *all);
struct team leaders_team(const struct team *all);

/* The place of a rank on this host among its neighbours. */
int layout_place_of(const struct layout *layout, int rank);
