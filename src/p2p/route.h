/* Which way large messages from a neighbour should come. Two copies through fragments win when the data is fresh in
 * the sender's cache. One copy, half by each side, wins when it is not and the cores are far apart. Nothing but the
 * clock can tell, so the receiver uses one route for a stretch of bytes, and now and then tries the other. */
#pragma once
#include "base/compiler.h"

enum route { THROUGH_FRAGMENTS, HALF_EACH };

struct route_chooser {
    enum route best;
    bool is_on_trial;
    bool is_warm; /* A route's first stretch pays for page faults and for moving lines between caches. */
    uint32_t huge_pages_seen;
    int pause, stretches_to_trial;
    double best_cost;           /* nanoseconds for a byte, in the last stretch */
    int64_t bytes, nanoseconds; /* of this stretch */
    int64_t last_finish;
};

static inline enum route route_now(const struct route_chooser *chooser)
{
    return chooser->best ^ chooser->is_on_trial;
}

/* Notes a message that was accepted at `start`, and has just arrived. */
void route_note(struct route_chooser *chooser, enum route route, int64_t start, int64_t bytes);

/* Whether a sender may write into this process. */
INTERNAL bool route_allows_writes;
