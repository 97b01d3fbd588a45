/* Finding dead ranks that nothing is being sent to, where the launcher neither ends the job nor says anything. */
#pragma once
#include "p2p/wait.h"
#include "shm/segment.h"

/* Whether the area's owner is known to be no more. */
bool vigil_has_exited(const struct area *area);

/* For a rank that has nothing else to do. */
void vigil_keep(const struct waiter *waiter, int64_t now);
