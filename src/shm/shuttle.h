/* Buffers that travel back and forth between two ranks. Whoever has read one keeps it for its next message to the
 * other. The lines are then in its own cache already, so they cross between the cores once for each message, where a
 * fragment's cross twice. Traffic in one direction soon leaves them all at the far end, and goes on without them. */
#pragma once
#include "shm/fragment.h"

/* Those in hand form a stack. The latest message's are on top, since they are the warmest, and are taken in their
 * order, so that an answer of the same size uses just the same lines. */
static inline char *shuttle_take(struct shuttles *shuttles)
{
    for (int low = shuttles->count - shuttles->latest, high = shuttles->count - 1; low < high; low++, high--) {
        char *earlier = shuttles->in_hand[low];
        shuttles->in_hand[low] = shuttles->in_hand[high];
        shuttles->in_hand[high] = earlier;
    }
    shuttles->latest = 0;
    return shuttles->count > 0 ? shuttles->in_hand[--shuttles->count] : NULL;
}

static inline void shuttle_keep(struct shuttles *shuttles, char *shuttle, bool follows_latest)
{
    shuttles->in_hand[shuttles->count++] = shuttle;
    shuttles->latest = follows_latest ? shuttles->latest + 1 : 1;
}

/* Notes a payload that a shuttle could have brought. A rank makes some only for a neighbour that it keeps hearing. */
void shuttle_note_miss(struct channel *channel, enum fragment_class class);
