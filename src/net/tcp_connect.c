#include "net/tcp.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/say.h"
#include "base/settings.h"
#include "boot/job.h"
#include "net/addresses.h"
#include "net/net.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* A rank that is turned away for being slow dials again. */
#define STRANGER_TIME (5 * SECOND)
#define SILENCE_BEFORE_VETTING SECOND

enum { SPARE_STRANGERS = 32, ACCEPTS_PER_ROUND = 16 };

/* A stopped rank is as silent as another program that has taken its port, so its kernel has to speak for it. Ferry's
 * listeners send with the highest hop limit, and systems start at 64 or 128. A dialler that has heard nothing drops
 * what comes with less (as in RFC 5082), and to its keep-alives a stranger is then a host that has vanished. */
enum { LISTENER_HOPS = 255, FEWEST_HOPS_LEFT = 129 };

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

static void set_option(int fd, int level, int name, int64_t value)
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
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
    avoid_pacing(fd);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, period);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, clamp64(period / 3, 1, 10));
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, 3);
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

static bool dismiss_oldest(void)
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

/* After a call that could not make a descriptor: returns whether it is worth trying again. */
static bool make_room_for_descriptor(void)
{
    struct rlimit limit;
    if (errno != EMFILE || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return false;
    if (dismiss_oldest())
        return true;
    if (limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = min64((int64_t)limit.rlim_cur * 2, (int64_t)limit.rlim_max);
        return setrlimit(RLIMIT_NOFILE, &limit) == 0;
    }
    die("cannot connect to more ranks: all %ld file descriptors are in use; raise `ulimit -Hn`", (long)limit.rlim_max);
}

static int make_socket(int family)
{
    int fd;
    do
        fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    while (fd < 0 && make_room_for_descriptor());
    if (fd >= 0)
        tune(fd);
    return fd;
}

/* The messages of a handshake are the first on their socket, which therefore has room. */
static bool send_whole(int fd, const void *message, size_t size)
{
    return send(fd, message, size, MSG_NOSIGNAL) == (ssize_t)size;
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

static void set_vetting(struct tcp_path *tcp, bool is_vetting)
{
    tcp->is_vetting = is_vetting;
    set_option(tcp->watch.fd, IPPROTO_IP, IP_MINTTL, is_vetting ? FEWEST_HOPS_LEFT : 0);
    set_option(tcp->watch.fd, IPPROTO_IPV6, IPV6_MINHOPCOUNT, is_vetting ? FEWEST_HOPS_LEFT : 0);
}

bool tcp_vet_listener(struct tcp_path *tcp)
{
    if (tcp->is_doubted)
        return tcp->is_vetting;
    if (!tcp->is_vetting && clock_now() - tcp->path.dial_at >= SILENCE_BEFORE_VETTING)
        set_vetting(tcp, true);
    return true;
}

static void start_proven(struct tcp_path *tcp)
{
    if (tcp->is_vetting)
        set_vetting(tcp, false);
    tcp->is_doubted = false;
    tcp_start(tcp);
}

static void judge(struct stranger *stranger)
{
    struct welcome welcome;
    struct path *path = handshake_admit(&stranger->challenge, &stranger->hello, &welcome);
    int fd = stranger->watch.fd;
    bool is_taken =
        path && path->rail == &tcp_rail && !prefers_own(tcp_path_of(path)) && send_whole(fd, &welcome, sizeof welcome);
    dismiss(stranger, !is_taken);
    if (!is_taken)
        return;
    struct tcp_path *tcp = tcp_path_of(path);
    tcp_hang_up(path);
    tcp->watch.fd = fd;
    tcp->has_said_hello = false;
    if (!watch_add(&tcp->watch, EPOLLIN))
        die("cannot watch a connection: %m");
    start_proven(tcp);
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
        dismiss_oldest();
    struct stranger *stranger = must_allocate(sizeof *stranger);
    stranger->watch = (struct watch){fd, on_stranger_ready};
    stranger->expires_at = clock_now() + STRANGER_TIME;
    handshake_challenge(&stranger->challenge);
    if (!send_whole(fd, &stranger->challenge, sizeof stranger->challenge) || !watch_add(&stranger->watch, EPOLLIN)) {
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
        else if (i > 0 || !make_room_for_descriptor())
            return;
    }
}

/* Returns the socket, or -1. Port 0 leaves the choice to the kernel. */
static int listen_at(struct ip_address *address)
{
    union socket_address where;
    socklen_t length = address_for_socket(address, &where);
    int fd = make_socket(where.any.sa_family);
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, address->port != 0);
    set_option(fd, IPPROTO_IP, IP_TTL, LISTENER_HOPS);
    set_option(fd, IPPROTO_IPV6, IPV6_UNICAST_HOPS, LISTENER_HOPS);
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
    while (dismiss_oldest())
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
    set_option(tcp->watch.fd, SOL_SOCKET, SO_RCVLOWAT, (int64_t)bytes);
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
    else if (!send_whole(tcp->watch.fd, &hello, sizeof hello))
        tcp_fail(tcp, errno);
}

static void take_welcome(struct tcp_path *tcp)
{
    struct welcome welcome;
    if (!receive_whole(tcp, &welcome, sizeof welcome))
        return;
    await(tcp, 1);
    if (handshake_is_welcome(&welcome, &tcp->expected))
        start_proven(tcp);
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
    int fd = make_socket(there.any.sa_family);
    tcp->watch = (struct watch){fd, on_dial_ready};
    tcp->has_said_hello = false;
    tcp->is_doubted |= tcp->is_vetting;
    /* Every other attempt hears all, since a refusal comes with the usual hop limit, and a proxy changes it. */
    if (tcp->is_doubted)
        set_vetting(tcp, !tcp->is_vetting);
    set_option(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, true);
    await(tcp, sizeof(struct challenge));
    if (fd >= 0 && (path->class != PATH_DIRECT || bind(fd, &here.any, here_length) == 0) &&
        (connect(fd, &there.any, length) == 0 || errno == EINPROGRESS) && watch_add(&tcp->watch, EPOLLIN))
        return;
    int error = errno;
    close(fd);
    tcp->watch.fd = -1;
    tcp_fail(tcp, error);
}
