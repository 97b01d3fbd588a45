/* How a process sleeps until a neighbour has news for it.
 *
 * A sender looks at the state after its store to the ring, with no fence between, so it can miss a process that is
 * falling asleep while that process misses the store. The window is a few hundred nanoseconds. A sleeper closes it
 * by keeping its first sleep short, and looking again. */
#pragma once
#include "shm/segment.h"

enum sleep_state {
    AWAKE = 0,
    ASLEEP_ON_FUTEX = 1,
    ASLEEP_ON_SOCKETS = 2, /* in one wait with the watched descriptors; a datagram wakes it */
    WANTS_ROOM = 4,        /* also wake it when one of its rings is read */
};

void doorbell_wake(struct area *area);

static inline void doorbell_ring(struct area *area)
{
    if (unlikely(load_relaxed(&area->sleep_state) != AWAKE))
        doorbell_wake(area);
}

/* To sleep: arm under the lock, look for news once more, release the lock, and sleep with the state returned. */
uint32_t doorbell_arm(bool wants_room);
void doorbell_sleep(uint32_t state, int64_t timeout);
void doorbell_disarm(void);
