/* Buffers that travel back and forth between two ranks. Whoever has read one keeps it for its next message to the
 * other. The lines are then in its own cache already, so they cross between the cores once for each message, where a
 * fragment's cross twice. Traffic in one direction soon leaves them all at the far end, and goes on without them. */
#pragma once
#include "shm/fragment.h"

/* Those in hand form a stack, linked through their first bytes, so that the warmest goes first. */
static inline char *shuttle_take(struct channel *channel, enum fragment_class class)
{
    char *shuttle = channel->shuttles[class];
    if (shuttle)
        channel->shuttles[class] = *(char **)shuttle;
    return shuttle;
}

static inline void shuttle_keep(struct channel *channel, enum fragment_class class, char *shuttle)
{
    *(char **)shuttle = channel->shuttles[class];
    channel->shuttles[class] = shuttle;
}

/* Notes a payload that a shuttle could have brought. A rank makes some only for a neighbour that it keeps hearing. */
void shuttle_note_miss(struct channel *channel, enum fragment_class class);
