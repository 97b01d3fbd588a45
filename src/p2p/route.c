#include "p2p/route.h"

#include "base/clock.h"
#include "base/huge_pages.h"

#include <stdlib.h>
#include <string.h>

#define STRETCH (8 * MIB)
/* Trials come so seldom that they cost about this fraction of the time. */
#define TRIAL_SHARE 0.01
enum { SHORTEST_PAUSE = 4, LONGEST_PAUSE = 256 };

/* A route also costs time after the transfer, in a send that it held up or in cache misses. So the time since the last
 * message counts, up to this many times the transfer's own. */
enum { LONGEST_PERIOD = 4 };

bool route_allows_writes;

/* Valgrind would take what another process writes for uninitialised. Later, the helper thread could read the
 * environment while the application changes it. */
AT_LOAD void look_for_valgrind(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    route_allows_writes = !preloaded || !strstr(preloaded, "vgpreload");
}

/* A sudden change means that the cores have moved. */
static void consider_trial(struct route_chooser *chooser, double cost)
{
    chooser->is_on_trial =
        route_allows_writes && (--chooser->stretches_to_trial <= 0 ||
                                (cost > 1.5 * chooser->best_cost && chooser->stretches_to_trial % 8 == 0));
    chooser->best_cost = cost;
}

/* One bad trial may have been an accident, so the pauses grow only step by step. */
static void judge_trial(struct route_chooser *chooser, double cost)
{
    double loss = 2 * (cost / chooser->best_cost - 1);
    int longest = (int)clamp64(4L * chooser->pause, SHORTEST_PAUSE, LONGEST_PAUSE);
    chooser->pause = chooser->stretches_to_trial = (int)clamp64((int64_t)(loss / TRIAL_SHARE), SHORTEST_PAUSE, longest);
    chooser->is_on_trial = false;
    if (cost < chooser->best_cost) {
        chooser->best = !chooser->best;
        chooser->best_cost = cost;
    }
}

/* Huge pages change the costs, and making them has spoilt this stretch. */
static void start_over(struct route_chooser *chooser)
{
    *chooser = (struct route_chooser){
        .best = chooser->best, .huge_pages_seen = huge_pages_made, .last_finish = chooser->last_finish};
}

void route_note(struct route_chooser *chooser, enum route route, int64_t start, int64_t bytes)
{
    int64_t now = clock_now(), elapsed = min64(now - chooser->last_finish, LONGEST_PERIOD * (now - start));
    chooser->last_finish = now;
    if (chooser->huge_pages_seen != huge_pages_made)
        start_over(chooser);
    if (route != route_now(chooser))
        return;
    chooser->nanoseconds += elapsed;
    chooser->bytes += bytes;
    if (chooser->bytes < STRETCH)
        return;
    double cost = (double)chooser->nanoseconds / (double)chooser->bytes;
    chooser->nanoseconds = chooser->bytes = 0;
    if (chooser->is_warm)
        (chooser->is_on_trial ? judge_trial : consider_trial)(chooser, cost);
    chooser->is_warm = route == route_now(chooser);
}
