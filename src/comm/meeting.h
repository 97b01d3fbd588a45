/* How processes that share no suitable communicator reach each other: on a context that each can work out.
 *
 * A meeting stands in for a communicator in blocking sends and receives. Its context is never retired, so that it can
 * be used again at once, and the order of messages keeps one use from the next. */
#pragma once
#include "object/comm.h"

/* It borrows the groups, and needs no freeing. */
struct comm meeting_of(struct group *local, struct group *remote, uint64_t hash);

uint64_t hash_text(const char *text);

/* The members of `group`, and no others, call this with the same hash, and all get one new context. */
int meeting_mint_context(struct group *group, uint64_t hash, uint64_t *context);
