/* Puts what this rank waits for into a record, and keeps that where `ferry-info --job` can read it. */
#pragma once
#include "diag/stuck/state.h"
#include "p2p/wait.h"

/* `waiter` is the calling thread's, which only polls if it is not the poller. */
void describe_rank(struct rank_state *state, const struct waiter *waiter, int64_t idle_time);

void publish_state(const struct rank_state *state);
void withdraw_state(void);
