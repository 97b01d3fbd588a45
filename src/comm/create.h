/* Making communicators. A context is 61 bits that every member can work out or is told, so no round of agreement is
 * needed, and contexts never run out. */
#pragma once
#include "object/comm.h"

/* For one member to make and tell the others. */
uint64_t context_mint(void);

/* For a call that all members of `parent` make, in the same order. Members that pass the same `salt` agree. */
uint64_t context_derive(struct comm *parent, uint64_t salt);

/* Takes its own references to the groups. `remote` is `local` for an intracommunicator. The error handler and the
 * session come from `parent`, which may be NULL. */
struct comm *comm_create(struct group *local, struct group *remote, uint64_t context, const struct comm *parent);
