#include "net/fabric/fabric.h"

#include <signal.h>

static struct sigaction handlers[NSIG];
static sigset_t mask;

void fabric_shield_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    for (int signal = 1; signal < NSIG; signal++)
        sigaction(signal, NULL, &handlers[signal]);
}

void fabric_restore_signals(void)
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction present;
        if (sigaction(signal, NULL, &present) == 0 && present.sa_handler != handlers[signal].sa_handler)
            sigaction(signal, &handlers[signal], NULL);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}
