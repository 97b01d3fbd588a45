/* A thread that carries out nonblocking accesses, in order, while the application computes. It starts with the first,
 * and runs the same code as a blocking call. */
#pragma once
#include "base/list.h"
#include "base/thread.h"

struct chore {
    struct list link;
    void (*run)(struct chore *chore); /* is called, and returns, under the lock */
};

struct worker {
    struct list chores;
    int unfinished;
    bool is_started, must_stop;
    _Atomic uint32_t is_idle;
    pthread_t thread;
};

void worker_add(struct worker *worker, struct chore *chore);
void worker_drain(struct worker *worker);

/* For a worker that has been drained. */
void worker_stop(struct worker *worker);

/* Waits for a request and frees it, on a worker or on an application's thread. Returns its error. */
struct request;
int worker_await(struct request *request);
