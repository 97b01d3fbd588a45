#include "net/tcp.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/say.h"
#include "base/settings.h"
#include "boot/job.h"
#include "net/addresses.h"
#include "net/net.h"
#include "net/tcp_socket.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* A rank that is turned away for being slow dials again. */
#define STRANGER_TIME (5 * SECOND)

enum { SPARE_STRANGERS = 32, ACCEPTS_PER_ROUND = 16 };

/* A connection that has yet to prove itself. */
struct stranger {
    struct watch watch;
    struct list link;
    int64_t expires_at;
    struct challenge challenge;
    struct hello hello;
    size_t hello_done;
};

static struct watch listeners[CARD_ADDRESSES];
static int listener_count;
static char interface_names[CARD_ADDRESSES][IF_NAMESIZE];
static int lowest_port, highest_port;

static struct list strangers = LIST_INIT(strangers);
static int stranger_count;

bool tcp_check_settings(void)
{
    if (!*settings.ports)
        return true;
    char *end;
    long lowest = strtol(settings.ports, &end, 10), highest = lowest;
    end += strspn(end, " ");
    if (*end == '-' || *end == ':')
        highest = strtol(end + 1, &end, 10);
    if (end[strspn(end, " \r")] || lowest < 1 || highest < lowest || highest > UINT16_MAX)
        return explain("FERRY_PORTS is \"%s\", but it must be a range of ports such as 50000-50999", settings.ports);
    lowest_port = (int)lowest;
    highest_port = (int)highest;
    return true;
}

static void dismiss(struct stranger *stranger, bool closes)
{
    watch_remove(&stranger->watch);
    if (closes)
        close(stranger->watch.fd);
    list_unlink(&stranger->link);
    stranger_count--;
    free(stranger);
}

bool tcp_dismiss_oldest_stranger(void)
{
    if (stranger_count == 0)
        return false;
    dismiss(list_first(&strangers, struct stranger, link), true);
    return true;
}

int64_t tcp_expire_strangers(int64_t now)
{
    list_for_each (stranger, &strangers, struct stranger, link) {
        if (stranger->expires_at > now)
            return stranger->expires_at;
        dismiss(stranger, true);
    }
    return NEVER;
}

/* When both ends dial at once, each keeps the connection from the end with precedence. */
static bool prefers_own(struct tcp_path *tcp)
{
    struct path *path = &tcp->path;
    if (path->state == PATH_DOWN || !tcp->has_said_hello || !net_precedes(path->link))
        return false;
    /* An end that has spoken on a connection dials again only because it has lost it. */
    if (path->state == PATH_UP && path->heard_at > path->changed_at)
        return false;
    path_doubt(path);
    return true;
}

static void judge(struct stranger *stranger)
{
    struct welcome welcome;
    struct path *path = handshake_admit(&stranger->challenge, &stranger->hello, &welcome);
    int fd = stranger->watch.fd;
    bool is_taken = path && path->rail == &tcp_rail && !prefers_own(tcp_path_of(path)) &&
                    tcp_send_whole(fd, &welcome, sizeof welcome);
    dismiss(stranger, !is_taken);
    if (!is_taken)
        return;
    struct tcp_path *tcp = tcp_path_of(path);
    tcp_hang_up(path);
    tcp->watch.fd = fd;
    tcp->has_said_hello = false;
    if (!watch_add(&tcp->watch, EPOLLIN))
        die("cannot watch a connection: %m");
    tcp_start_proven(tcp);
}

static void on_stranger_ready(struct watch *watch, uint32_t events)
{
    (void)events;
    struct stranger *stranger = container_of(watch, struct stranger, watch);
    size_t done = stranger->hello_done;
    ssize_t got = recv(watch->fd, (char *)&stranger->hello + done, sizeof stranger->hello - done, 0);
    if (got < 0 && errno == EAGAIN)
        return;
    stranger->hello_done += max64(got, 0);
    size_t known = min64((int64_t)stranger->hello_done, sizeof stranger->challenge.protocol);
    if (got <= 0 || memcmp(stranger->hello.challenge.protocol, stranger->challenge.protocol, known) != 0)
        dismiss(stranger, true);
    else if (stranger->hello_done == sizeof stranger->hello)
        judge(stranger);
}

static void greet(int fd)
{
    /* All the ranks of the job may dial at once. */
    if (stranger_count >= job.size + SPARE_STRANGERS)
        tcp_dismiss_oldest_stranger();
    struct stranger *stranger = must_allocate(sizeof *stranger);
    stranger->watch = (struct watch){fd, on_stranger_ready};
    stranger->expires_at = clock_now() + STRANGER_TIME;
    handshake_challenge(&stranger->challenge);
    if (!tcp_send_whole(fd, &stranger->challenge, sizeof stranger->challenge) ||
        !watch_add(&stranger->watch, EPOLLIN)) {
        close(fd);
        free(stranger);
        return;
    }
    list_append(&strangers, &stranger->link);
    stranger_count++;
}

/* A connection inherits its listener's options. */
static void on_listener_ready(struct watch *listener, uint32_t events)
{
    (void)events;
    for (int i = 0; i < ACCEPTS_PER_ROUND; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0)
            greet(fd);
        else if (i > 0 || !tcp_make_room_for_descriptor())
            return;
    }
}

/* Returns the socket, or -1. Port 0 leaves the choice to the kernel. */
static int listen_at(struct ip_address *address)
{
    union socket_address where;
    socklen_t length = address_for_socket(address, &where);
    int fd = tcp_make_socket(where.any.sa_family);
    tcp_set_option(fd, SOL_SOCKET, SO_REUSEADDR, address->port != 0);
    tcp_set_option(fd, IPPROTO_IP, IP_TTL, LISTENER_HOPS);
    tcp_set_option(fd, IPPROTO_IPV6, IPV6_UNICAST_HOPS, LISTENER_HOPS);
    if (fd >= 0 && bind(fd, &where.any, length) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &where.any, &length) == 0) {
        address->port = ntohs(where.v4.sin_port);
        return fd;
    }
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

/* Ranks start at different ports, so that they do not all walk the same stretch. */
static int listen_in_range(struct ip_address *address)
{
    int count = highest_port - lowest_port + 1, first = (int)(random_word() % count), fd = -1;
    errno = EADDRINUSE;
    for (int i = 0; i < count && fd < 0 && errno == EADDRINUSE; i++) {
        address->port = lowest_port + (first + i) % count;
        fd = listen_at(address);
    }
    return fd;
}

bool tcp_open(struct card *own)
{
    if (!addresses_find(settings.interfaces, own, interface_names))
        return false;
    for (int i = 0; i < own->address_count; i++) {
        listeners[i] = (struct watch){listen_in_range(&own->addresses[i]), on_listener_ready};
        if (listeners[i].fd < 0 && errno == EADDRINUSE && lowest_port)
            return explain("every port in FERRY_PORTS (%s) is in use on %s; each rank on a host needs one",
                           settings.ports, interface_names[i]);
        if (listeners[i].fd < 0 || !watch_add(&listeners[i], EPOLLIN))
            return explain("cannot listen on %s: %m", interface_names[i]);
        listener_count++;
    }
    return true;
}

void tcp_close(void)
{
    while (tcp_dismiss_oldest_stranger())
        continue;
    for (; listener_count > 0; listener_count--) {
        watch_remove(&listeners[listener_count - 1]);
        close(listeners[listener_count - 1].fd);
    }
}

void tcp_add_paths(struct link *link, const struct card *theirs)
{
    struct address_pair pairs[ADDRESS_PAIRS];
    bool is_first = net_precedes(link);
    int count = is_first ? addresses_pair(&net.card, theirs, pairs) : addresses_pair(theirs, &net.card, pairs);
    for (int i = 0; i < count; i++) {
        int here = is_first ? pairs[i].first : pairs[i].second, there = is_first ? pairs[i].second : pairs[i].first;
        struct tcp_path *tcp = must_allocate(sizeof *tcp);
        tcp->path.rail = &tcp_rail;
        tcp->path.class = pairs[i].is_direct ? PATH_DIRECT : PATH_INDIRECT;
        tcp->path.largest_copied = LARGEST_COPIED_PAYLOAD;
        tcp->path.largest_lent = LARGEST_PAYLOAD;
        tcp->watch.fd = -1;
        tcp->here = net.card.addresses[here];
        tcp->here.port = 0;
        tcp->there = theirs->addresses[there];
        memcpy(tcp->path.name, interface_names[here], sizeof tcp->path.name);
        address_format(&tcp->there, tcp->path.address, sizeof tcp->path.address);
        link_add_path(link, &tcp->path);
    }
}
