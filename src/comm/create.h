/* Making communicators. A context is 61 bits that every member can work out or is told, so no round of agreement is
 * needed, and contexts never run out. */
#pragma once
#include "object/comm.h"

static inline uint64_t context_from_hash(uint64_t hash)
{
    return hash / CONTEXT_LANES * CONTEXT_LANES;
}

/* For one member to make and tell the others. */
uint64_t context_mint(void);

/* For a call that all members of `parent` make, in the same order. Members that pass the same `salt` agree. */
uint64_t context_derive(struct comm *parent, uint64_t salt);

/* The same in every process, whatever number it knows this one by. */
uint64_t process_hash(int process);

/* Takes its own references to the groups. `remote` is `local` for an intracommunicator, and otherwise the result is a
 * whole intercommunicator. The error handler and the session come from `parent`, which may be NULL. */
struct comm *comm_create(struct group *local, struct group *remote, uint64_t context, const struct comm *parent);

/* An intracommunicator that takes the caller's reference to `group`, or NULL if this process is no member. */
struct comm *comm_adopt_group(struct group *group, uint64_t context, const struct comm *parent);
