#include "net/tcp.h"

#include "base/clock.h"
#include "net/addresses.h"
#include "net/link.h"
#include "net/tcp_socket.h"

#include <errno.h>
#include <unistd.h>

#define SILENCE_BEFORE_VETTING SECOND

static void set_vetting(struct tcp_path *tcp, bool is_vetting)
{
    tcp->is_vetting = is_vetting;
    tcp_set_option(tcp->watch.fd, IPPROTO_IP, IP_MINTTL, is_vetting ? FEWEST_HOPS_LEFT : 0);
    tcp_set_option(tcp->watch.fd, IPPROTO_IPV6, IPV6_MINHOPCOUNT, is_vetting ? FEWEST_HOPS_LEFT : 0);
}

bool tcp_vet_listener(struct tcp_path *tcp)
{
    if (tcp->is_doubted)
        return tcp->is_vetting;
    if (!tcp->is_vetting && clock_now() - tcp->path.dial_at >= SILENCE_BEFORE_VETTING)
        set_vetting(tcp, true);
    return true;
}

void tcp_start_proven(struct tcp_path *tcp)
{
    if (tcp->is_vetting)
        set_vetting(tcp, false);
    tcp->is_doubted = false;
    tcp_start(tcp);
}

/* The low-water mark (`await`) holds back the wake-up until the whole message is there. */
static bool receive_whole(struct tcp_path *tcp, void *message, size_t size)
{
    ssize_t got = recv(tcp->watch.fd, message, size, 0);
    if (got != (ssize_t)size && !(got < 0 && errno == EAGAIN)) {
        if (got < 0)
            tcp_fail(tcp, errno);
        else
            path_on_down(&tcp->path, "what listens there is not that process, or turned this one away", false);
    }
    return got == (ssize_t)size;
}

static void await(struct tcp_path *tcp, size_t bytes)
{
    tcp_set_option(tcp->watch.fd, SOL_SOCKET, SO_RCVLOWAT, (int64_t)bytes);
}

static void answer_challenge(struct tcp_path *tcp)
{
    struct challenge challenge;
    struct hello hello;
    if (!receive_whole(tcp, &challenge, sizeof challenge))
        return;
    await(tcp, sizeof(struct welcome));
    tcp->has_said_hello = true;
    if (!handshake_hello(&tcp->path, &challenge, &hello, &tcp->expected))
        path_on_down(&tcp->path, "another program, or another version of Ferry, listens there", false);
    else if (!tcp_send_whole(tcp->watch.fd, &hello, sizeof hello))
        tcp_fail(tcp, errno);
}

static void take_welcome(struct tcp_path *tcp)
{
    struct welcome welcome;
    if (!receive_whole(tcp, &welcome, sizeof welcome))
        return;
    await(tcp, 1);
    if (handshake_is_welcome(&welcome, &tcp->expected))
        tcp_start_proven(tcp);
    else
        path_on_down(&tcp->path, "what listens there does not hold the secret", false);
}

/* A failed connect shows as an error of the first read. */
static void on_dial_ready(struct watch *watch, uint32_t events)
{
    (void)events;
    struct tcp_path *tcp = container_of(watch, struct tcp_path, watch);
    if (tcp->has_said_hello)
        take_welcome(tcp);
    else
        answer_challenge(tcp);
}

void tcp_dial(struct path *path)
{
    struct tcp_path *tcp = tcp_path_of(path);
    union socket_address here, there;
    socklen_t here_length = address_for_socket(&tcp->here, &here), length = address_for_socket(&tcp->there, &there);
    int fd = tcp_make_socket(there.any.sa_family);
    tcp->watch = (struct watch){fd, on_dial_ready};
    tcp->has_said_hello = false;
    tcp->is_doubted |= tcp->is_vetting;
    /* Every other attempt hears all, since a refusal comes with the usual hop limit, and a proxy changes it. */
    if (tcp->is_doubted)
        set_vetting(tcp, !tcp->is_vetting);
    tcp_set_option(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, true);
    await(tcp, sizeof(struct challenge));
    if (fd >= 0 && (path->class != PATH_DIRECT || bind(fd, &here.any, here_length) == 0) &&
        (connect(fd, &there.any, length) == 0 || errno == EINPROGRESS) && watch_add(&tcp->watch, EPOLLIN))
        return;
    int error = errno;
    close(fd);
    tcp->watch.fd = -1;
    tcp_fail(tcp, error);
}
