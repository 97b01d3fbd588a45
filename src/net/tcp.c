#include "net/tcp.h"

#include "base/clock.h"
#include "base/say.h"
#include "net/link.h"
#include "net/splice.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

/* So that one busy connection does not starve the others, nor this process's own sending. */
#define BYTES_PER_ROUND MIB
#define SMALLEST_SPLICED (16 * KIB)
#define HOT_FOR MILLISECOND

enum { HEADER = sizeof(struct frame_header), READ_AHEAD = 68 << 10, READ_AHEAD_OF_BULK = 1 << 10 };

/* Every connection reads into this, and only a frame that is cut short needs memory of its own. */
static _Alignas(CACHE_LINE) char scratch[READ_AHEAD];

/* The connection that spoke last is read without asking epoll first, which saves a system call on each message. */
static struct tcp_path *hot;

/* MSG_TRUNC stores nothing, but valgrind wants a real buffer. A peer that keeps sending is not waited for. */
static void discard_unread(int fd)
{
    static char unused[64 * KIB];
    for (int reads = 0; reads < 1024 && recv(fd, unused, sizeof unused, MSG_TRUNC) == sizeof unused; reads++)
        continue;
}

void tcp_hang_up(struct path *path)
{
    struct tcp_path *tcp = tcp_path_of(path);
    if (hot == tcp)
        hot = NULL;
    if (tcp->watch.fd < 0)
        return;
    if (path->link->state == LINK_ENDED) {
        /* Closing with unread input would send a reset in place of the goodbye. */
        discard_unread(tcp->watch.fd);
    } else {
        /* What is queued goes another way, so the kernel must not go on trying. */
        setsockopt(tcp->watch.fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    }
    watch_remove(&tcp->watch);
    close(tcp->watch.fd);
    tcp->watch.fd = -1;
}

void tcp_fail(struct tcp_path *tcp, int error)
{
    path_on_down(&tcp->path, error ? strerror(error) : "closed by the other end", error == ECONNREFUSED);
}

static bool is_transient(int error)
{
    return error == EAGAIN || error == EINTR || error == ENOBUFS || error == ENOMEM;
}

static void cork(int fd, int is_corked)
{
    int error = errno;
    setsockopt(fd, IPPROTO_TCP, TCP_CORK, &is_corked, sizeof is_corked);
    errno = error;
}

/* A splice lets go of the socket after every 16 pages. Uncorked, any segment that came meanwhile would then push out
 * the few bytes that are left over, and so double the number of segments. */
static ssize_t write_by_reference(int fd, const char *head, ssize_t head_size, const char *tail, size_t tail_size)
{
    cork(fd, true);
    ssize_t written = head_size ? send(fd, head, head_size, MSG_NOSIGNAL | MSG_MORE) : 0;
    if (written == head_size) {
        ssize_t rest = splice_to_socket(fd, tail, tail_size);
        written = rest < 0 && written == 0 ? rest : written + max64(rest, 0);
    }
    cork(fd, false);
    return written;
}

static ssize_t write_by_copy(int fd, const char *head, ssize_t head_size, const char *tail, size_t tail_size)
{
    struct iovec parts[] = {{(void *)head, head_size}, {(void *)tail, tail_size}};
    return !tail_size || tail == head + head_size
               ? send(fd, head, head_size + tail_size, MSG_NOSIGNAL)
               : sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
}

/* Returns how much the socket took. A broken connection is left for the reading side to find, because what has
 * arrived on it may be a goodbye. */
static int64_t write_parts(struct tcp_path *tcp, const struct frame_header *header, int64_t header_done,
                           const char *tail, int64_t tail_size)
{
    bool goes_by_reference = (header->flags & FRAME_IS_STEADY) && tail_size >= SMALLEST_SPLICED;
    ssize_t written = (goes_by_reference ? write_by_reference : write_by_copy)(
        tcp->watch.fd, (const char *)header + header_done, HEADER - header_done, tail, tail_size);
    if (unlikely(written < 0 && !is_transient(errno))) {
        tcp->is_unwritable = true;
        shutdown(tcp->watch.fd, SHUT_RDWR);
    }
    return max64(written, 0);
}

static enum rail_answer send_frame(struct path *path, const struct frame_header *header, const void *payload)
{
    struct tcp_path *tcp = tcp_path_of(path);
    if (tcp->out_size > 0)
        return RAIL_FULL;
    int64_t written = write_parts(tcp, header, 0, payload, header->bytes);
    if (likely(written == HEADER + header->bytes))
        return RAIL_DONE;
    tcp->out_header = *header;
    tcp->out_payload = payload;
    tcp->out_done = written;
    tcp->out_size = HEADER + header->bytes;
    watch_change(&tcp->watch, EPOLLIN | EPOLLOUT);
    return RAIL_POSTED;
}

/* The stream needs the frame's whole length even when its content no longer matters. */
static void write_rest(struct tcp_path *tcp)
{
    static char filler[4096];
    int64_t header_done = min64(tcp->out_done, HEADER), payload_done = tcp->out_done - header_done;
    int64_t payload_left = tcp->out_header.bytes - payload_done;
    tcp->out_done +=
        write_parts(tcp, &tcp->out_header, header_done, tcp->out_payload ? tcp->out_payload + payload_done : filler,
                    tcp->out_payload ? payload_left : min64(payload_left, sizeof filler));
    if (tcp->out_done < tcp->out_size)
        return;
    tcp->out_size = 0;
    watch_change(&tcp->watch, EPOLLIN);
    path_on_completion(&tcp->path);
    path_on_room(&tcp->path);
}

static void recall(struct path *path, uint64_t sequence, const void *copy)
{
    struct tcp_path *tcp = tcp_path_of(path);
    if (tcp->out_size > HEADER && tcp->out_header.sequence == sequence)
        tcp->out_payload = copy;
}

static char *payload_space(const struct tcp_path *tcp)
{
    return tcp->arrival.destination ? tcp->arrival.destination + tcp->arrival.header.bytes - tcp->payload_left : NULL;
}

static void count_payload(struct tcp_path *tcp, int64_t bytes)
{
    tcp->payload_left -= bytes;
    if (tcp->payload_left == 0)
        path_end_arrival(&tcp->arrival);
    else
        path_continue_arrival(&tcp->arrival, tcp->arrival.header.bytes - tcp->payload_left);
}

/* Returns how much of what follows the header it has used. */
static int64_t take_frame(struct tcp_path *tcp, const char *next, int64_t left)
{
    const struct frame_header *header = &tcp->arrival.header;
    int64_t bytes = header->bytes;
    if (unlikely(!path_check_header(&tcp->path, header))) {
        path_on_down(&tcp->path, "a damaged header", false);
        return 0;
    }
    if (bytes == 0 || (bytes <= left && (uintptr_t)next % 8 == 0)) {
        path_on_frame(&tcp->path, header, bytes ? next : scratch);
        return bytes;
    }
    tcp->payload_left = bytes;
    tcp->expects_bulk = header->flags & FRAME_IS_LENT;
    path_begin_arrival(&tcp->path, &tcp->arrival);
    return 0;
}

static void parse(struct tcp_path *tcp, const char *next, int64_t left)
{
    for (int64_t used; left > 0 && tcp->path.state == PATH_UP; next += used, left -= used) {
        if (tcp->payload_left > 0) {
            used = min64(left, tcp->payload_left);
            if (payload_space(tcp))
                memcpy(payload_space(tcp), next, used);
            count_payload(tcp, used);
            continue;
        }
        used = min64(left, HEADER - tcp->header_done);
        memcpy((char *)&tcp->arrival.header + tcp->header_done, next, used);
        tcp->header_done = (tcp->header_done + used) % HEADER;
        if (tcp->header_done == 0)
            used += take_frame(tcp, next + used, left - used);
    }
}

/* A large payload goes straight to its place, and little is read beyond it, since another may follow. */
static bool read_frames(struct tcp_path *tcp)
{
    int64_t total = 0;
    for (bool has_more = true; has_more && total < BYTES_PER_ROUND && tcp->path.state == PATH_UP;) {
        char *space = tcp->payload_left > 0 ? payload_space(tcp) : NULL;
        int64_t direct = space ? tcp->payload_left : 0, ahead = tcp->expects_bulk ? READ_AHEAD_OF_BULK : READ_AHEAD;
        struct iovec parts[] = {{space, direct}, {scratch, ahead}};
        ssize_t got = direct ? recvmsg(tcp->watch.fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0)
                             : recv(tcp->watch.fd, scratch, ahead, 0);
        if (got < 0 && is_transient(errno))
            break;
        if (got < 0 && errno == EFAULT)
            die("the buffer at %p, for a message from rank %d, is not writable (MPI_ERR_BUFFER)", (void *)space,
                tcp->path.link->name.rank);
        if (got <= 0) {
            tcp_fail(tcp, got < 0 ? errno : 0);
            return true;
        }
        total += got;
        has_more = got == direct + ahead;
        tcp->expects_bulk &= tcp->payload_left > 0;
        hot = tcp;
        if (direct)
            count_payload(tcp, min64(got, direct));
        parse(tcp, scratch, got - direct);
    }
    return total > 0;
}

static void on_ready(struct watch *watch, uint32_t events)
{
    struct tcp_path *tcp = container_of(watch, struct tcp_path, watch);
    if ((events & EPOLLOUT) && tcp->out_size > 0 && !tcp->is_unwritable)
        write_rest(tcp);
    if (events & ~EPOLLOUT)
        read_frames(tcp);
}

void tcp_start(struct tcp_path *tcp)
{
    tcp->watch.on_ready = on_ready;
    tcp->out_size = tcp->header_done = tcp->payload_left = 0;
    tcp->is_unwritable = false;
    path_on_up(&tcp->path);
}

static bool poll_hot(int64_t now)
{
    tcp_expire_strangers(now);
    if (!hot)
        return false;
    struct tcp_path *tcp = hot;
    if (tcp->payload_left == 0 && now - tcp->path.heard_at > HOT_FOR)
        hot = NULL;
    return read_frames(tcp);
}

static int64_t prepare_to_sleep(void)
{
    int64_t now = clock_now();
    return tcp_expire_strangers(now) - now;
}

/* The other kernel acknowledges data, or answers probes of its closed window, whatever its process is doing. */
static enum rail_health health(struct path *path)
{
    struct tcp_info info;
    if (getsockopt(tcp_path_of(path)->watch.fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) != 0 ||
        info.tcpi_state != TCP_ESTABLISHED)
        return HOST_IS_SILENT;
    if (path->state == PATH_DIALING && !tcp_vet_listener(tcp_path_of(path)))
        return HOST_IS_SILENT;
    uint32_t slack = 20 + 2 * info.tcpi_rtt / 1000, since_ack = info.tcpi_last_ack_recv; /* in milliseconds */
    bool is_retry_unanswered = since_ack > info.tcpi_last_data_sent && info.tcpi_last_data_sent > slack;
    if (info.tcpi_retransmits > 0 && (is_retry_unanswered || since_ack > info.tcpi_rto / 1000 + slack))
        return HOST_IS_SILENT;
    return info.tcpi_probes >= 2 ? HOST_IS_SILENT : HOST_ANSWERS;
}

static void close_rail(void)
{
    tcp_close();
    splice_close();
}

const struct rail tcp_rail = {
    .name = "tcp",
    .open = tcp_open,
    .close = close_rail,
    .add_paths = tcp_add_paths,
    .poll = poll_hot,
    .prepare_to_sleep = prepare_to_sleep,
    .dial = tcp_dial,
    .hang_up = tcp_hang_up,
    .send = send_frame,
    .recall = recall,
    .health = health,
};
