/* MPI_T's events. They happen under the lock, perhaps on the helper thread, so they are queued, and handed to the
 * user's callbacks when an MPI call is about to return. */
#pragma once
#include "base/compiler.h"

INTERNAL bool events_are_waiting;

/* Releases the lock around each callback. */
void events_deliver(void);
