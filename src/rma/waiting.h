/* How calls on a window wait. */
#pragma once
#include "rma/window.h"

/* A wait that ends early when `rank` dies. */
struct window_wait {
    struct win *win;
    int rank;
    bool (*is_over)(const struct window_wait *wait);
    uint64_t mark;      /* for is_over */
    bool polls;         /* no packet announces the end */
    const char *reason; /* follows "rank N of the window" in reports */
};

int window_wait(struct window_wait wait);

bool window_has_failures(const struct win *win);
bool window_rank_has_failed(const struct win *win, int rank);
COLD int fail_for_dead_rank(const struct win *win, int rank);

void window_poll(struct win *win);

/* A program may spin on memory through calls that never have to wait. It must still serve others, and give way. */
static inline void window_poll_now_and_then(struct win *win)
{
    if (unlikely(--win->calls_to_poll < 0))
        window_poll(win);
}
