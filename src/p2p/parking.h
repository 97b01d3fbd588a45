/* The threads that wait while another one polls. Each sleeps on its own word.
 *
 * A switch of threads costs as much as ten messages. Where threads outnumber CPUs and all of them talk without pause,
 * the poller therefore does not wake one whose wait is over, but keeps the CPU for as long as its own answers come
 * quickly. Such "hurried" threads park with a timeout, so none is held back for long, whatever the poller does next. */
#pragma once
#include "p2p/wait.h"

/* Sleeps without the lock until the wait may be over, or it is this thread's turn to poll. */
void parking_park(struct waiter *waiter);

/* Wakes a parked waiter that is satisfied, now or soon. */
void parking_release(struct waiter *waiter);

/* The poller wakes threads in batches and without the lock, which they would otherwise fight it for. */
void parking_flush_wakes(void);

/* Whether this thread comes back to wait so soon, and CPUs are so few, that it should take turns. */
bool parking_is_hurried(void);

/* For a poller that has been idle since `idle_since`: whether to let a held-back thread run. If so, one is woken. */
bool parking_should_give_way(int64_t idle_since, int64_t now);

/* At the end of a wait: makes sure that someone polls, or soon will. */
void parking_pass_on(const struct waiter *leaving);
