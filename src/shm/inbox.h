/* Which rings to poll. Those that were busy lately are watched, and the writers of the others knock. */
#pragma once
#include "shm/channel.h"

INTERNAL struct inbox {
    struct channel **channels;
    int count;
} inbox;

/* Calls `channel_of` for each local rank that has knocked, and watches the channel that it returns. */
void inbox_answer_knocks(struct channel *(*channel_of)(int local_rank));

/* Between these two, a ring whose writer cannot knock is always watched. */
void inbox_pin(struct channel *channel);
void inbox_unpin(const struct channel *channel);

/* Stops watching rings that have been quiet since the last sweep. Sweeps must be microseconds apart at least: a
 * writer that has just seen the ring watched has that long for its store to land. */
void inbox_sweep(void);
