#include "p2p/route.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

#define STRETCH (8 * MIB)
/* Trials come so seldom that they cost about this fraction of the time. */
#define TRIAL_SHARE 0.01

/* It would take what another process writes for uninitialised. */
static bool is_under_valgrind(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "vgpreload");
}

void route_note(struct route_chooser *chooser, enum route route, int64_t start, int64_t bytes)
{
    int64_t now = clock_now(), elapsed = now - max64(start, chooser->last_finish);
    chooser->last_finish = now;
    if (route != route_now(chooser))
        return;
    chooser->nanoseconds += elapsed;
    chooser->bytes += bytes;
    if (chooser->bytes < STRETCH)
        return;
    double cost = (double)chooser->nanoseconds / (double)chooser->bytes, ratio = cost / chooser->best_cost;
    chooser->nanoseconds = chooser->bytes = 0;
    if (!chooser->is_on_trial) {
        /* The first stretch pays for page faults. A sudden change means that the cores have moved. */
        chooser->is_on_trial =
            chooser->best_cost > 0 && !is_under_valgrind() &&
            (--chooser->stretches_to_trial <= 0 || (ratio > 1.5 && chooser->stretches_to_trial % 8 == 0));
        chooser->best_cost = cost;
        return;
    }
    chooser->is_on_trial = false;
    chooser->stretches_to_trial = ratio < 1 ? 4 : (int)clamp64((int64_t)((ratio - 1) / TRIAL_SHARE), 4, 128);
    if (ratio < 1) {
        chooser->best = !chooser->best;
        chooser->best_cost = cost;
    }
}
