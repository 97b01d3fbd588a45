/* Puts what this rank waits for into a record. */
#pragma once
#include "diag/stuck/state.h"
#include "p2p/wait.h"

/* `waiter` is the calling thread's, which only polls if it is not the poller. */
void describe_rank(struct rank_state *state, const struct waiter *waiter, int64_t idle_time);
