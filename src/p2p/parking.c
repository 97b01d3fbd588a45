#include "p2p/parking.h"

#include "base/futex.h"
#include "base/lock.h"
#include "boot/job.h"

#define HURRY (20 * MICROSECOND)
#define TURN (500 * MICROSECOND)
#define LONGEST_HOLD (8 * MILLISECOND)
/* Long enough for the other rank to switch to the thread that will answer. */
#define LONGEST_PATIENCE (40 * MICROSECOND)
enum { WAKE_BATCH = 16, HURRIED_STREAK = 2, MOST_FAITH = 32, TRIES_WITHOUT_FAITH = 32 };

static _Atomic uint32_t *wakes[WAKE_BATCH];
static int parked_count, timed_count;
static int faith = MOST_FAITH; /* that patience is rewarded */
static int64_t patience = LONGEST_PATIENCE;

static void wake(struct waiter *waiter)
{
    if (!load_relaxed(&waiter->is_parked))
        return;
    if (list_is_linked(&waiter->in_held_back))
        list_remove(&waiter->in_held_back);
    store_release(&waiter->is_parked, false);
    const struct waiter *poller = load_relaxed(&waiting.poller);
    if (poller && poller->thread == &this_thread && waiting.wake_count < WAKE_BATCH)
        wakes[waiting.wake_count++] = &waiter->is_parked;
    else
        futex_wake(&waiter->is_parked, WITHIN_PROCESS);
}

/* A word may be gone by the time it is woken, which at worst wakes another sleeper for no reason. */
static void release_lock_and_wake(void)
{
    _Atomic uint32_t *words[WAKE_BATCH];
    int count = waiting.wake_count;
    for (int i = 0; i < count; i++)
        words[i] = wakes[i];
    waiting.wake_count = 0;
    lock_release_for_long();
    for (int i = 0; i < count; i++)
        futex_wake(words[i], WITHIN_PROCESS);
}

void parking_flush_wakes(void)
{
    release_lock_and_wake();
    lock_acquire();
}

void parking_release(struct waiter *waiter)
{
    const struct waiter *poller = load_relaxed(&waiting.poller);
    bool is_held_back =
        waiter->is_hurried && (poller ? poller->is_hurried : this_thread.hurried_waits >= HURRIED_STREAK);
    if (!is_held_back)
        wake(waiter);
    else if (load_relaxed(&waiter->is_parked) && !list_is_linked(&waiter->in_held_back))
        list_append(&waiting.held_back, &waiter->in_held_back);
    if (is_held_back)
        wait_rouse_poller();
}

void parking_park(struct waiter *waiter)
{
    bool is_timed = waiter->is_hurried;
    store_relaxed(&waiter->is_parked, true);
    list_append(&waiting.parked, &waiter->link);
    timed_count += is_timed;
    parked_count++;
    int64_t timeout = is_timed ? min64(parked_count * TURN, LONGEST_HOLD) : FOREVER;
    release_lock_and_wake();
    do
        futex_wait(&waiter->is_parked, true, timeout, WITHIN_PROCESS);
    while (load_acquire(&waiter->is_parked) && !is_timed);
    lock_acquire();
    /* A thread that timed out with nothing to show is in for a long wait. */
    if (load_relaxed(&waiter->is_parked) && !list_is_linked(&waiter->in_held_back))
        waiter->is_hurried = false;
    store_relaxed(&waiter->is_parked, false);
    if (list_is_linked(&waiter->in_held_back))
        list_remove(&waiter->in_held_back);
    list_unlink(&waiter->link);
    timed_count -= is_timed;
    parked_count--;
}

/* A thread that ends will not be back to wake the others. */
static void on_thread_exit(void)
{
    lock_acquire();
    this_thread.hurried_waits = 0;
    parking_pass_on(&(struct waiter){0});
    lock_release();
}

bool parking_is_hurried(void)
{
    bool is_short_of_cpus = (int64_t)(parked_count + 1) * job.local_size >= waiting.cpu_count;
    bool is_soon = clock_now() - this_thread.last_wait_end < HURRY;
    this_thread.hurried_waits = is_soon ? (uint8_t)min64(this_thread.hurried_waits + 1, HURRIED_STREAK) : 0;
    store_relaxed(&thread_on_exit, on_thread_exit);
    thread_clean_up_at_exit();
    return is_short_of_cpus && this_thread.hurried_waits >= HURRIED_STREAK;
}

static struct waiter *newest_held_back(void)
{
    return container_of(waiting.held_back.previous, struct waiter, in_held_back);
}

bool parking_should_give_way(int64_t idle_since, int64_t now)
{
    if (now - idle_since < patience)
        return false;
    /* Two ranks that give way in step would never meet, so patience is drawn at random. */
    uint64_t draw = scramble(now);
    faith -= faith > 0;
    patience = faith > 0 || draw % TRIES_WITHOUT_FAITH == 0 ? (int64_t)(draw >> 8) % LONGEST_PATIENCE : 0;
    wake(newest_held_back());
    return true;
}

void parking_pass_on(const struct waiter *leaving)
{
    this_thread.last_wait_end = clock_now();
    if (leaving->is_hurried && leaving->has_polled && !list_is_empty(&waiting.held_back))
        faith += faith < MOST_FAITH;
    if (load_relaxed(&waiting.poller) || list_is_empty(&waiting.parked) || (leaving->is_hurried && timed_count > 0))
        return;
    /* The woken thread passes the role on in its turn, if it has no use for it. */
    wake(list_is_empty(&waiting.held_back) ? list_first(&waiting.parked, struct waiter, link) : newest_held_back());
}
