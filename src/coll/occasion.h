/* Collectives that other calls are made of. They match none of the application's, and one that meets them names the
 * call. */
#pragma once
#include "object/comm.h"

/* It travels in the tag, in place of the operation. */
enum occasion { OCCASION_NONE, OCCASION_FINALIZE, OCCASION_DISCONNECT, OCCASION_SPLIT, OCCASION_WINDOW };

int barrier_for(struct comm *comm, enum occasion occasion);
int allgather_for(struct comm *comm, enum occasion occasion, const void *own, void *all, int64_t bytes_each);

/* Ranks that each took themselves for the sender have not waited, so only what they sent shows that they disagreed.
 * Call it once everything has arrived. */
int check_collective_leftovers(struct comm *comm);
