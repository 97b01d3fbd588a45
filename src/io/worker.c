#include "io/worker.h"

#include "base/futex.h"
#include "base/lock.h"
#include "p2p/completion.h"
#include "p2p/helper.h"
#include "p2p/progress.h"
#include "p2p/wait.h"

#define SHORTEST_NAP (50 * MICROSECOND)
#define LONGEST_NAP (20 * MILLISECOND)

static void wake(_Atomic uint32_t *is_asleep)
{
    if (atomic_exchange(is_asleep, false))
        futex_wake(is_asleep, WITHIN_PROCESS);
}

/* The word is set and cleared under the lock, so no wake-up is lost. */
static void nap(_Atomic uint32_t *is_asleep, int64_t timeout)
{
    *is_asleep = true;
    lock_release_for_long();
    futex_wait(is_asleep, true, timeout, WITHIN_PROCESS);
    lock_acquire();
    *is_asleep = false;
}

static void run_next(struct worker *worker)
{
    struct chore *chore = list_first(&worker->chores, struct chore, link);
    list_unlink(&chore->link);
    chore->run(chore);
    waiting.outside_work -= --worker->unfinished == 0;
    wait_recheck_conditions();
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    this_thread.is_helper = true;
    lock_acquire();
    while (!worker->must_stop) {
        if (list_is_empty(&worker->chores))
            nap(&worker->is_idle, FOREVER);
        else
            run_next(worker);
    }
    lock_release();
    return NULL;
}

void worker_add(struct worker *worker, struct chore *chore)
{
    if (worker->unfinished++ == 0) {
        list_init(&worker->chores);
        waiting.outside_work++;
    }
    list_append(&worker->chores, &chore->link);
    worker->is_started = worker->is_started || thread_start(&worker->thread, "ferry-io", serve, worker) == 0;
    if (worker->is_started)
        wake(&worker->is_idle);
    else
        run_next(worker); /* With no thread to be had, the call blocks. */
}

static bool is_drained(struct waiter *waiter)
{
    return ((struct worker *)waiter->subject)->unfinished == 0;
}

void worker_drain(struct worker *worker)
{
    if (worker->unfinished > 0)
        wait_until(is_drained, worker, "the file's nonblocking accesses");
}

void worker_stop(struct worker *worker)
{
    if (!worker->is_started)
        return;
    worker->must_stop = true;
    wake(&worker->is_idle);
    struct callback_frame frame = callback_begin();
    pthread_join(worker->thread, NULL);
    callback_end(frame);
    worker->is_started = false;
}

struct alarm {
    struct listener listener;
    _Atomic uint32_t is_asleep;
};

static void ring(struct listener *listener)
{
    wake(&container_of(listener, struct alarm, listener)->is_asleep);
}

/* A worker must not become the poller. It runs no user's callback, and the thread that could would be parked. */
static void await_aside(struct request *request)
{
    struct alarm alarm = {.listener.on_done = ring};
    request_listen(request, &alarm.listener);
    helper_hold();
    waiting.outside_work--;
    for (int64_t timeout = SHORTEST_NAP; request->state == REQUEST_ACTIVE;) {
        if (!load_relaxed(&waiting.poller) && progress()) {
            timeout = SHORTEST_NAP;
        } else if (request->state == REQUEST_ACTIVE) {
            nap(&alarm.is_asleep, timeout);
            timeout = min64(timeout * 2, LONGEST_NAP);
        }
    }
    waiting.outside_work++;
    helper_drop();
}

int worker_await(struct request *request)
{
    if (this_thread.is_helper && request->state == REQUEST_ACTIVE)
        await_aside(request);
    int error = request_wait_and_release(request, MPI_STATUS_IGNORE);
    /* The error is for the file's handler, and not for that of its private communicator. */
    object_release(this_thread.blamed);
    this_thread.blamed = NULL;
    return error;
}
