/* How calls on a window wait. */
#pragma once
#include "rma/recovery.h"

/* A wait that ends early when `rank` dies. */
struct window_wait {
    struct win *win;
    int rank;
    bool (*is_over)(const struct window_wait *wait);
    uint64_t mark;      /* for is_over */
    bool polls;         /* no packet announces the end */
    const char *reason; /* follows "rank N of the window" in reports */
    /* NULL where it is `rank` that must act. Returns the rank that must, or -1. */
    int (*find_blocker)(const struct window_wait *wait);
};

int window_wait(struct window_wait wait);

void window_poll(struct win *win);

/* A program may spin on memory through calls that never have to wait. It must still serve others, and give way. */
static inline void window_poll_now_and_then(struct win *win)
{
    if (unlikely(--win->calls_to_poll < 0))
        window_poll(win);
}
