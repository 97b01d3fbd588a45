/* One round of moving everything on. */
#pragma once
#include "base/list.h"
#include "base/ordering.h"

/* Work that progress runs once for each time that it is added. To be polled, a task adds itself again. */
struct task {
    struct list link;
    /* Returns whether it achieved anything. It may send, and may release the lock around a user's callback. */
    bool (*run)(struct task *task);
    bool needs_application; /* the helper thread leaves it in the queue */
};

/* Does nothing if the task is queued already. */
void progress_add(struct task *task);

/* Returns whether anything moved. */
bool progress(void);

/* Set when a wait is over, to end the round early: what is left in the rings may yet find its receive posted. */
INTERNAL bool progress_has_satisfied;

/* Counts rounds, for the helper thread to see whether the application is making any. */
INTERNAL _Atomic uint64_t progress_rounds;

/* Counts the packets that arrive and the tasks that achieve something, to tell a job that is stuck. */
INTERNAL uint64_t progress_activity;

/* Whether a task is queued that this thread could run. */
bool progress_has_tasks(void);
