/* Buffers that travel back and forth between two ranks. Whoever has read one keeps it for its next message to the
 * other. The lines are then in its own cache already, so they cross between the cores once for each message, where a
 * fragment's cross twice. Traffic in one direction soon leaves them all at the far end, and goes on without them. */
#pragma once
#include "shm/fragment.h"

/* Those in hand form a list, linked through their first bytes. The latest message's come first, since they are the
 * warmest, and in their order, so that an answer of the same size uses just the same lines. */
static inline char *shuttle_take(struct shuttles *shuttles)
{
    char *shuttle = shuttles->first;
    if (shuttle)
        shuttles->first = *(char **)shuttle;
    shuttles->latest = NULL;
    return shuttle;
}

static inline void shuttle_keep(struct shuttles *shuttles, char *shuttle, bool follows_latest)
{
    char **link = follows_latest && shuttles->latest ? (char **)shuttles->latest : &shuttles->first;
    *(char **)shuttle = *link;
    *link = shuttles->latest = shuttle;
}

/* Notes a payload that a shuttle could have brought. A rank makes some only for a neighbour that it keeps hearing. */
void shuttle_note_miss(struct channel *channel, enum fragment_class class);
