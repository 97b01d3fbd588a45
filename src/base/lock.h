/* The one lock over all of Ferry's state.
 *
 * An atomic instruction after a store to a ring waits for the other core's cache line, so the lock is biased: its
 * favourite thread takes it with a plain store and a load. Any other thread takes the mutex, withdraws the favour,
 * and calls membarrier, after which the favourite has either seen that or is seen to be inside. */
#pragma once
#include "base/ordering.h"
#include "base/thread.h"

struct lock {
    _Atomic(struct thread *) favourite; /* changes only under the mutex */
    _Atomic int contenders;
};

INTERNAL struct lock the_lock;

void lock_acquire_slowly(void);
void lock_release_slowly(void);

static inline void lock_release_as_favourite(void)
{
    store_release(&this_thread.inside, false);
}

static inline bool lock_take_as_favourite(void)
{
    store_relaxed(&this_thread.inside, true);
    compiler_barrier();
    if (likely(load_acquire(&the_lock.favourite) == &this_thread))
        return true;
    lock_release_as_favourite();
    return false;
}

static inline void lock_acquire(void)
{
    if (unlikely(!lock_take_as_favourite()))
        lock_acquire_slowly();
}

static inline void lock_release(void)
{
    if (likely(load_relaxed(&this_thread.inside)))
        lock_release_as_favourite();
    else
        lock_release_slowly();
}

static inline bool lock_is_wanted(void)
{
    return load_relaxed(&the_lock.contenders) > 0;
}

/* Releases the lock for long. Where threads share it, the favour goes too, to spare the next one a membarrier. */
void lock_release_for_long(void);

/* For the helper thread: takes the lock only if no one holds it. The favourite gets it back on release. */
bool lock_borrow(void);

/* Lets the lock be biased. Registering for membarrier is slow once a process has threads. */
void lock_allow_bias(void);

void lock_forget_thread(void);

/* Brackets a user's callback, which runs without the lock and may call MPI. */
struct callback_frame {
    const struct call *call;
    const void *caller;
    int64_t entered_at;
};

static inline struct callback_frame callback_begin(void)
{
    struct callback_frame frame = {this_thread.call, this_thread.caller, this_thread.entered_at};
    lock_release();
    return frame;
}

static inline void callback_end(struct callback_frame frame)
{
    lock_acquire();
    this_thread.call = frame.call;
    this_thread.caller = frame.caller;
    this_thread.entered_at = frame.entered_at;
}
