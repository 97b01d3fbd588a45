#include "net/tcp_socket.h"

#include "base/say.h"
#include "base/settings.h"
#include "net/tcp.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/resource.h>

void tcp_set_option(int fd, int level, int name, int64_t value)
{
    setsockopt(fd, level, name, &(int){(int)value}, sizeof(int));
}

/* BBR spreads a burst out at the rate that it has seen lately, but a job wants each of its bursts to go at once. Only
 * Reno is sure to be allowed. */
static void avoid_pacing(int fd)
{
    char name[16] = "";
    getsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, &(socklen_t){sizeof name});
    if (strncmp(name, "bbr", 3) == 0 && setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "cubic", sizeof "cubic") != 0)
        setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof "reno");
}

/* Keep-alives find a host that vanishes while nothing is being sent to it. */
static void tune(int fd)
{
    int64_t period = clamp64(settings.peer_timeout / 10, 1, 60);
    tcp_set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
    avoid_pacing(fd);
    tcp_set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
    tcp_set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, period);
    tcp_set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, clamp64(period / 3, 1, 10));
    tcp_set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

bool tcp_make_room_for_descriptor(void)
{
    struct rlimit limit;
    if (errno != EMFILE || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return false;
    if (tcp_dismiss_oldest_stranger())
        return true;
    if (limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = min64((int64_t)limit.rlim_cur * 2, (int64_t)limit.rlim_max);
        return setrlimit(RLIMIT_NOFILE, &limit) == 0;
    }
    die("cannot connect to more ranks: all %ld file descriptors are in use; raise `ulimit -Hn`", (long)limit.rlim_max);
}

int tcp_make_socket(int family)
{
    int fd;
    do
        fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    while (fd < 0 && tcp_make_room_for_descriptor());
    if (fd >= 0)
        tune(fd);
    return fd;
}

/* The messages of a handshake are the first on their socket, which therefore has room. */
bool tcp_send_whole(int fd, const void *message, size_t size)
{
    return send(fd, message, size, MSG_NOSIGNAL) == (ssize_t)size;
}
