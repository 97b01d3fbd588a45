/* The one way to wait. One thread polls: it spins, then yields, then sleeps on the doorbell. The others park, each
 * on its own word, until what they wait for has happened or it is their turn to poll. */
#pragma once
#include "base/list.h"
#include "base/ordering.h"
#include "base/thread.h"
#include "object/request.h"

struct waiter {
    /* The wait ends when this count reaches 0... */
    struct listener listener;
    /* ...or else when this holds. It runs under the lock, on any thread, after each round that moved something. */
    bool (*condition)(struct waiter *waiter);
    void *subject; /* for the condition */

    /* What it waits for, for reports: one request, several, or else what `purpose` says. */
    struct request *request;
    const MPI_Request *handles;
    int handle_count;
    const char *purpose;
    /* Writes a purpose that is no constant. Returns the process that is in the way, or -1. */
    int (*explain)(const struct waiter *waiter, char *text, size_t size);
    const struct group *group; /* NULL, or with `rank` the one process that can end a wait without a request */
    int rank;
    bool is_open_ended; /* something outside the job, or a timeout, can end it */

    /* The wait routine's own. */
    struct list link, in_held_back;
    struct thread *thread;
    _Atomic uint32_t is_parked;
    bool is_hurried, has_polled, has_lulled;
};

INTERNAL struct waiting {
    _Atomic(struct waiter *) poller;
    bool is_asleep;        /* the poller or the helper thread is on the doorbell */
    struct list parked;    /* the other waiters */
    struct list held_back; /* those of them that are satisfied, and not yet woken */
    int condition_count, wake_count;
    int cpu_count; /* that the ranks on this host share */

    /* For reports on stuck jobs. `on_lull` runs now and then while a thread waits or polls and nothing moves. */
    void (*on_lull)(struct waiter *waiter, int64_t now);
    void (*on_lull_end)(void);
    int64_t next_lull;
    bool allows_threads;   /* others of the application's threads may call MPI while one waits */
    int outside_work;      /* jobs that Ferry's own threads are doing without the lock */
    void (*on_idle)(void); /* NULL, or run now and then while nothing moves. It may complete requests. */
} waiting;

/* Whether other threads are waiting. */
static inline bool wait_has_company(void)
{
    return unlikely(load_relaxed(&waiting.poller) || !list_is_empty(&waiting.parked));
}

void waiter_on_done(struct listener *listener);

#define WAITER_INIT .listener.on_done = waiter_on_done

/* Releases the lock while it waits. */
void wait_for(struct waiter *waiter);

/* Returns false for a receive that a failure has interrupted (p2p/failure.h), and that is still active. */
bool wait_unless_interrupted(struct request *request);

void wait_for_active_request(struct request *request);

static inline void wait_for_request(struct request *request)
{
    if (request->state == REQUEST_ACTIVE)
        wait_for_active_request(request);
}

void wait_until(bool (*condition)(struct waiter *waiter), void *subject, const char *purpose);

/* One round for the Test and Iprobe calls, which give way to others when a loop of them finds nothing. */
void wait_poll_for(struct request *request);

static inline void wait_poll_once(void)
{
    wait_poll_for(NULL);
}

/* Whether nothing that this process has begun is still under way. */
bool wait_is_settled(void);

void wait_ring_own_doorbell(void);

/* Tells a sleeping poller that there is new work. */
static inline void wait_rouse_poller(void)
{
    if (unlikely(waiting.is_asleep))
        wait_ring_own_doorbell();
}

void wait_wake_satisfied(void);

/* To be called when something outside progress may have made a condition hold. */
static inline void wait_recheck_conditions(void)
{
    if (unlikely(waiting.condition_count > 0))
        wait_wake_satisfied();
}

/* Sleeps on the doorbell, without the lock, unless there is something to do. The lock is not held on return. */
void wait_sleep_and_release(struct waiter *waiter, int64_t timeout);

/* How long to sleep when `count` sleeps in a row have brought nothing. */
int64_t wait_sleep_length(int count);
