/* The descriptors that progress polls, and that wake a sleeping process. */
#pragma once
#include "base/compiler.h"

#include <sys/epoll.h>

struct watch {
    int fd;
    /* Called under the lock, perhaps by the helper thread. It may remove any watch. */
    void (*on_ready)(struct watch *watch, uint32_t events);
};

INTERNAL int watch_count;

/* Events are epoll's, level-triggered. Returns false and sets errno on failure. */
bool watch_add(struct watch *watch, uint32_t events);
void watch_change(struct watch *watch, uint32_t events);
void watch_remove(struct watch *watch);

/* Calls the handlers of the descriptors that are ready, and returns whether there were any. */
bool watch_dispatch(void);

/* The same for each round of a process that talks only through rings, which a system call in every round would slow.
 * It looks after a sleep, and otherwise only when both some rounds and some time have passed. */
bool watch_dispatch_now_and_then(void);

/* Sleeps until a watched descriptor is ready, or `bell` is readable, and returns whether that is. It consumes nothing,
 * so it needs no lock, and several threads may do it. */
bool watch_sleep(int bell, int64_t timeout);
