#include "input.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static int relay_pipe[2];

static void *relay(void *unused)
{
    char line[4096];
    for (;;) {
        ssize_t length = read(STDIN_FILENO, line, sizeof line);
        /* SIGTTIN is blocked, so in the background the read fails and the job runs on. */
        if (length < 0 && (errno == EIO || errno == EINTR))
            clock_sleep(200 * MILLISECOND);
        else if (length <= 0 || write(relay_pipe[1], line, length) != length)
            break;
    }
    close(relay_pipe[1]);
    return unused;
}

int input_open(void)
{
    if (!isatty(STDIN_FILENO))
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    /* A rank has a process group of its own, which may not read the terminal. */
    pthread_t thread;
    if (pipe2(relay_pipe, O_CLOEXEC) != 0 || pthread_create(&thread, NULL, relay, NULL) != 0)
        return -1;
    pthread_detach(thread);
    return relay_pipe[0];
}
