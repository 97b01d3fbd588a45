/* A fabric can wake a sleeper only once, so a thread that takes the network's news in its place must wake it. */
// run: 2 FERRY_TRANSPORTS=tcp FERRY_INTERFACES=lo
// uses: internals
#include "base/lock.h"
#include "check.h"
#include "p2p/progress.h"
#include "p2p/wait.h"

#include <pthread.h>
#include <signal.h>

enum { NEWS, END };

static void *await_end(void *unused)
{
    MPI_Recv(NULL, 0, MPI_INT, 0, END, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void take_news_beside_sleeper(int sender)
{
    pthread_t sleeper;
    CHECK(pthread_create(&sleeper, NULL, await_end, NULL) == 0);
    for (lock_acquire(); !waiting.poller || !waiting.is_asleep; lock_acquire()) {
        lock_release_for_long();
        usleep(1000);
    }
    kill(sender, SIGUSR1);
    while (!progress())
        usleep(1000);
    CHECK(!waiting.is_asleep);
    lock_release();
    MPI_Recv(NULL, 0, MPI_INT, 0, NEWS, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, 0, END, WORLD);
    pthread_join(sleeper, NULL);
}

static void news_rouses_the_sleeper(void)
{
    sigset_t cue;
    sigemptyset(&cue);
    sigaddset(&cue, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &cue, NULL);
    MPI_Barrier(WORLD);
    int sender = getpid();
    MPI_Bcast(&sender, 1, MPI_INT, 0, WORLD);
    if (rank == 1) {
        take_news_beside_sleeper(sender);
        return;
    }
    sigwait(&cue, &(int){0});
    MPI_Send(NULL, 0, MPI_INT, 1, NEWS, WORLD);
    MPI_Recv(NULL, 0, MPI_INT, 1, END, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, 1, END, WORLD);
}

TEST_MAIN_AT(MPI_THREAD_MULTIPLE, news_rouses_the_sleeper)
