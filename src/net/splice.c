#include "net/splice.h"

#include "net/frame.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* One pipe serves all sockets, so it is empty between calls. */
static int ends[2] = {-1, -1};

static bool open_pipe(void)
{
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    fcntl(ends[1], F_SETPIPE_SZ, LARGEST_PAYLOAD);
    return true;
}

/* splice has no MSG_NOSIGNAL, and can raise SIGPIPE even when it has moved a part. */
static ssize_t splice_quietly(int socket, ssize_t count)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    ssize_t moved = splice(ends[0], NULL, socket, NULL, count, SPLICE_F_NONBLOCK);
    int error = errno;
    if (moved < count)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return moved;
}

static void empty_pipe(void)
{
    static char unused[16 * KIB];
    int error = errno;
    while (read(ends[0], unused, sizeof unused) > 0)
        continue;
    errno = error;
}

/* The pipe may be smaller than was asked for, since users have a quota, and a part of a page takes a whole place. */
ssize_t splice_to_socket(int socket, const void *bytes, size_t count)
{
    for (size_t done = 0;;) {
        struct iovec rest = {(char *)bytes + done, count - done};
        ssize_t taken = ends[0] >= 0 || open_pipe() ? vmsplice(ends[1], &rest, 1, SPLICE_F_NONBLOCK) : -1;
        ssize_t moved = taken > 0 ? splice_quietly(socket, taken) : -1;
        if (taken > 0 && moved < taken)
            empty_pipe();
        /* A sandbox may refuse either call. Any other error comes again. */
        if (moved < 0 && (taken <= 0 || errno != EAGAIN))
            moved = send(socket, rest.iov_base, rest.iov_len, MSG_NOSIGNAL);
        done += max64(moved, 0);
        if (moved <= 0 || moved != taken || done == count)
            return done > 0 ? (ssize_t)done : moved;
    }
}

void splice_close(void)
{
    for (int i = 0; i < 2 && ends[i] >= 0; i++) {
        close(ends[i]);
        ends[i] = -1;
    }
}
