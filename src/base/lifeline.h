/* How processes die with mpiexec, even when it is killed and can do nothing.
 *
 * mpiexec alone holds the writing end of a pipe. Each opening of the reading end asks the kernel to send SIGKILL,
 * in place of SIGIO, when a byte is written or the writer goes away. */
#pragma once
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/types.h>

#define LIFELINE_VARIABLE "FERRY_LIFELINE_FD"

/* Opens the pipe anew, since each opening has one victim. Returns -1 on failure. */
static inline int lifeline_open(int reading_end)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", reading_end);
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* A negative victim is a process group. */
static inline void lifeline_arm(int fd, pid_t victim)
{
    fcntl(fd, F_SETOWN, victim);
    fcntl(fd, F_SETSIG, SIGKILL);
    fcntl(fd, F_SETFL, O_ASYNC | O_NONBLOCK);
}
