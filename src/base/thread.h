/* What Ferry keeps for each thread. */
#pragma once
#include "base/compiler.h"

#include <pthread.h>

/* An MPI function. */
struct call {
    int index; /* its row in generated/functions.def */
    char name[40];
};

/* Stays small, because a library that is loaded late gets its static TLS from a reserve of about a kilobyte. */
struct thread {
    _Atomic bool inside; /* holds the lock as its favourite */
    bool is_helper;
    bool cleans_up_at_exit;
    uint8_t hurried_waits;   /* how many in a row began soon after the last had ended */
    int explained_error;     /* the error class that `explanation` belongs to */
    const struct call *call; /* the MPI call that it is in, or was in last */
    const void *caller;      /* the address that this call returns to */
    int64_t entered_at;      /* in meter_ticks, while calls are counted */
    int64_t last_wait_end;
    char *explanation;    /* of its last error */
    struct scope *blamed; /* a reference to the object whose handler gets the error being returned */
};

INTERNAL _Thread_local struct thread this_thread __attribute__((tls_model("initial-exec")));

/* To be called before anything is left that points at this thread's record, or hangs from it. */
void thread_clean_up_at_exit(void);

/* Runs then too, without the lock. */
INTERNAL void (*_Atomic thread_on_exit)(void);

/* Starts a thread that receives none of the application's signals. Returns an errno value. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
