#include "comm/membership.h"

#include "base/lock.h"
#include "boot/job.h"
#include "comm/create.h"
#include "comm/obituaries.h"
#include "comm/process_info.h"
#include "comm/recovery.h"
#include "object/error.h"
#include "p2p/failure.h"
#include "p2p/lifetime.h"
#include "p2p/outbox.h"
#include "p2p/wait.h"

#include <stdlib.h>
#include <unistd.h>

static enum { OUTSIDE, JOINED, LEFT } state;
static int user_count;
static pid_t restartable_process; /* 0 before the first session */

/* Nothing waits to reach a rank that looks closed, so all must be open before any goes on. */
static bool rejoin(void)
{
    if (!p2p_reopen())
        return false;
    failures.include_finalized = false;
    struct comm *all = comm_adopt_group(group_from_range(0, 1, job.size), context_from_hash(scramble(~job.id)), NULL);
    recovery_barrier(all, 0);
    object_release(all);
    return true;
}

int membership_begin(int thread_level)
{
    if (state == LEFT && !rejoin())
        return fail(MPI_ERR_OTHER,
                    "MPI_Finalize has closed the network; to use sessions after it, start one before it");
    if (state == OUTSIDE) {
        if (!p2p_open() || !obituaries_subscribe())
            return fail_as_explained(MPI_ERR_OTHER);
        process_info_publish(thread_level);
    }
    waiting.allows_threads |= thread_level == MPI_THREAD_MULTIPLE;
    state = JOINED;
    user_count++;
    return MPI_SUCCESS;
}

void membership_end(void)
{
    p2p_flush();
    user_count--;
}

static void leave(void)
{
    state = LEFT;
    p2p_close();
    obituaries_unsubscribe();
}

static void note_if_wanted(struct transfer *send, void *is_wanted)
{
    *(bool *)is_wanted |= !peer_is_gone(send->peer);
}

/* The request of a large send may have been freed, and no barrier keeps this process here for its receiver. */
static bool are_sends_taken(struct waiter *waiter)
{
    (void)waiter;
    bool is_wanted = false;
    transfer_visit_unanswered_sends(note_if_wanted, &is_wanted);
    return !is_wanted && outbox_is_flushed();
}

/* With anything still open, the launcher is to see a process that ended without finalizing. A forked child is no
 * member of the job. */
static void leave_at_exit(void)
{
    if (getpid() != restartable_process || user_count > 0)
        return;
    lock_acquire();
    wait_until(are_sends_taken, NULL, "its last messages to be received");
    p2p_flush();
    leave();
    lock_release();
}

void membership_keep_until_exit(void)
{
    if (!restartable_process)
        atexit(leave_at_exit);
    restartable_process = getpid();
}

void membership_leave_unless_restartable(void)
{
    if (!restartable_process)
        leave();
}
