/* The thread that makes progress while the application computes. It starts when it is first needed, looks now and
 * then whether the application has stopped polling, and only then borrows the lock and listens at the doorbell. */
#pragma once
#include "base/compiler.h"
#include "base/ordering.h"

INTERNAL struct helper {
    _Atomic int64_t holds; /* changes only under the lock */
    _Atomic uint32_t is_on_duty;
} helper;

void helper_call_to_duty(void);

/* Between a hold and its drop, something needs progress even if the application makes no MPI call. */
static inline void helper_hold(void)
{
    store_relaxed(&helper.holds, load_relaxed(&helper.holds) + 1);
    if (unlikely(!load_relaxed(&helper.is_on_duty)))
        helper_call_to_duty();
}

static inline void helper_drop(void)
{
    store_relaxed(&helper.holds, load_relaxed(&helper.holds) - 1);
}

bool helper_is_running(void);

/* Ends the thread. A later hold starts it again. */
void helper_stop(void);
