/* Joining two groups through their leaders. */
#pragma once
#include "object/comm.h"

/* How a leader reaches the other one. */
struct bridge {
    struct comm *line;
    int remote_leader, tag;
    int error; /* explained; the leader has no line, and its whole group fails with this */
};

/* Between the two leaders. */
int bridge_swap(const struct bridge *bridge, const void *own, int64_t own_bytes, void *other, int64_t other_bytes);

/* Collective over `local`. Only the leader's `bridge` counts. */
int intercomm_bridge(struct comm *local, int leader, const struct bridge *bridge, struct comm **intercomm);

/* A group as it travels: bytes from malloc that mean the same in any job. */
void *group_pack(const struct group *group, int64_t *bytes);
struct group *group_unpack(const void *packed, int64_t bytes);

/* Returns a reference to a group of both sides. The local one is first if `order` is negative, and last if it is
 * positive. With 0, both sides choose alike. */
struct group *intercomm_members(const struct comm *intercomm, int order);
