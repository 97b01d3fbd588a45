/* Giving way on a CPU that others want. The affinity mask and the cgroup's quota tell at start-up whether this job
 * alone crowds the host. Other jobs and threads come and go, and show in how long a yield takes. */
#pragma once
#include "base/compiler.h"
#include "base/ordering.h"

/* These count all the job's ranks on this machine, whether they share a segment or not. */
void crowding_init(int rank_on_host, int ranks_on_host);

/* How many idle rounds to poll before the first yield. */
INTERNAL _Atomic int crowding_spin_limit;

static inline int crowding_spins(void)
{
    return load_relaxed(&crowding_spin_limit);
}

/* Until this time, a thread that wants the CPU would keep it for a whole time slice. One that sleeps gets it back as
 * soon as it is woken, and one that yields does not, so a wait should spin a little and then sleep. */
INTERNAL int64_t crowding_avoid_yields_until;

/* Before and after a sleep, which ends a rank's turn on its CPU as a yield does. */
void crowding_note_turn(void);

/* Releases the lock meanwhile. */
void crowding_yield(void);
