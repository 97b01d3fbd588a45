/* Short blocks that lie a multiple of CROWDED_STRIDE apart fall in few sets of the nearest cache. Those hold fewer
 * lines than a processor has stores in flight, so lines are fetched, and lost again before they are written. Idle
 * stores in between hold the processor back. That is a loss where the lines come from memory, so both ways are timed.
 */
#pragma once
#include "base/ordering.h"

#include <stdbool.h>
#include <stdint.h>

enum { CROWDED_STRIDE = 512, LARGEST_PACED_BLOCK = 32, FEWEST_PACED_BYTES = 1024 };

/* Threads that unpack at once may lose each other's updates, which costs only a trial. */
struct pacing {
    _Atomic uint32_t calls;
    _Atomic int32_t gain; /* in thousandths of the time, smoothed */
};

/* Unpacks a stretch, paced or not. */
typedef void pacing_subject(void *context, bool is_paced, int64_t offset, int64_t bytes);

/* Runs it over `bytes` in the better way, and now and then one half in each. */
void pacing_run(struct pacing *pacing, pacing_subject *subject, void *context, int64_t bytes);
