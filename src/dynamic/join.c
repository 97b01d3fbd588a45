/* MPI_Comm_join: the two ends swap the names of ports over the user's socket, and the lesser name is called. */
#include "base/settings.h"
#include "dynamic/connect.h"
#include "dynamic/time_limit.h"
#include "generated/dynamic.h"
#include "object/error.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>

/* Moves exactly one name's bytes, so that the socket is left as it was found. */
static int move_name(int fd, char *name, bool sends)
{
    for (size_t done = 0; done < PORT_NAME_SIZE;) {
        ssize_t moved = sends ? send(fd, name + done, PORT_NAME_SIZE - done, MSG_DONTWAIT | MSG_NOSIGNAL)
                              : recv(fd, name + done, PORT_NAME_SIZE - done, MSG_DONTWAIT);
        if (moved == 0)
            return fail(MPI_ERR_OTHER, "the other end closed the socket");
        if (moved < 0 && errno != EAGAIN)
            return fail(MPI_ERR_ARG, "fd is %d, which is no connected socket: %m", fd);
        if (moved < 0)
            wait_for_descriptor(NO_TIME_LIMIT, fd, sends ? EPOLLOUT : EPOLLIN, "the other end of the socket to join");
        done += max64(moved, 0);
    }
    return MPI_SUCCESS;
}

static int pair_over(int fd, struct port *port, struct pairing *pairing)
{
    char other[PORT_NAME_SIZE + 1] = "";
    int error = move_name(fd, port->name, true);
    if (!error)
        error = move_name(fd, other, false);
    if (error)
        return error;
    if (!port_name_read(other, &(struct port_address){0}))
        return fail(MPI_ERR_OTHER, "what came over the socket is not from MPI_Comm_join");
    double seconds = (double)settings.connect_timeout;
    return strcmp(port->name, other) < 0 ? port_accept(port, seconds, NULL, pairing)
                                         : port_call(other, seconds, pairing);
}

int ferry_comm_join(int fd, struct comm **intercomm)
{
    if (!comm_self)
        return fail(MPI_ERR_OTHER, "it needs MPI_Init; with sessions alone, use MPI_Comm_accept and MPI_Comm_connect");
    struct port *port = port_open(true);
    if (!port)
        return fail_as_explained(MPI_ERR_OTHER);
    struct pairing pairing = {0};
    int error = pair_over(fd, port, &pairing);
    error = connect_groups(comm_self, 0, error, &pairing, intercomm);
    port_close(port);
    return error;
}
