#include "base/thread.h"

#include "base/lock.h"

#include <signal.h>
#include <stdlib.h>

_Thread_local struct thread this_thread;

void (*_Atomic thread_on_exit)(void);

static pthread_key_t exit_key;

static void clean_up(void *unused)
{
    (void)unused;
    void (*on_exit)(void) = thread_on_exit;
    if (on_exit)
        on_exit();
    lock_forget_thread();
    free(this_thread.explanation);
    this_thread.explanation = NULL;
    this_thread.cleans_up_at_exit = false;
}

AT_LOAD void create_exit_key(void)
{
    pthread_key_create(&exit_key, clean_up);
}

void thread_clean_up_at_exit(void)
{
    if (!this_thread.cleans_up_at_exit)
        pthread_setspecific(exit_key, &this_thread);
    this_thread.cleans_up_at_exit = true;
}

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pthread_setname_np(*thread, name);
    return error;
}
