#include "shm/door.h"

#include "base/local_socket.h"
#include "base/random.h"
#include "base/say.h"
#include "base/watch.h"
#include "boot/job.h"
#include "shm/fragment.h"
#include "shm/inbox.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RING_SLOTS = 1024 };
enum { SEGMENT_FD, RING_FD, GREETING_FDS };

struct greeting {
    struct process_name name;
    uint64_t area_at, area_size, fragments_at;
};

struct line {
    struct watch watch;
    struct visit *visit; /* NULL until a caller has greeted */
    int unsent_ring;     /* -1 unless a greeting waits to go */
    struct list link;
};

static const struct door_handlers *handlers;
static struct list lines = LIST_INIT(lines);
static struct watch door;
static uint64_t own_id;

uint64_t door_place(void)
{
    uint64_t place = local_network_id() + geteuid();
    /* Only one version knows the layout of its own segment. */
    for (const char *version = FERRY_VERSION; *version; version++)
        place = scramble(place + *version);
    return place;
}

static void *map(int fd, size_t size, uint64_t offset)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, (off_t)offset);
    if (memory == MAP_FAILED)
        die("cannot map the memory shared with a process of another job: %m");
    madvise(memory, size, MADV_DONTDUMP);
    return memory;
}

/* The kernel limits how many descriptors one user has under way, so a greeting may have to wait until others have been
 * read. If the other end has gone, the socket soon says so. */
static void send_greeting(struct line *line)
{
    int fds[] = {[SEGMENT_FD] = segment.fd, [RING_FD] = line->unsent_ring};
    struct greeting greeting = {process_name(job.rank), (char *)own_area - segment.base, segment.area_size,
                                segment.fragments_at};
    int error = local_send(line->watch.fd, &greeting, sizeof greeting, fds, GREETING_FDS) ? 0 : errno;
    watch_change(&line->watch, error == ETOOMANYREFS ? EPOLLIN | EPOLLOUT : EPOLLIN);
    if (error == ETOOMANYREFS)
        return;
    if (error && error != EPIPE && error != ECONNRESET)
        die("cannot greet a process of another job: %s", strerror(error));
    close(line->unsent_ring);
    line->unsent_ring = -1;
}

static void greet(struct line *line)
{
    line->unsent_ring = memfd_create("ferry-guest", MFD_CLOEXEC);
    if (line->unsent_ring < 0 || ftruncate(line->unsent_ring, (off_t)ring_size(RING_SLOTS)) != 0)
        die("cannot create memory to share with a process of another job: %m");
    line->visit->own_ring = map(line->unsent_ring, ring_size(RING_SLOTS), 0);
    /* A guest has no bit to knock with. */
    line->visit->own_ring->is_watched = true;
    send_greeting(line);
}

static void welcome(struct line *line, const struct greeting *greeting, const int fds[GREETING_FDS])
{
    struct visit *visit = line->visit;
    if (!visit->own_ring)
        greet(line);
    visit->is_greeted = true;
    visit->area_size = greeting->area_size;
    struct area *area = map(fds[SEGMENT_FD], greeting->area_size, greeting->area_at);
    struct channel *channel = handlers->channel_of(visit);
    channel_open_over(channel, visit->own_ring, map(fds[RING_FD], ring_size(RING_SLOTS), 0), RING_SLOTS);
    channel->area = area;
    channel->fragments = (char *)area + greeting->fragments_at;
    inbox_pin(channel);
}

static void hang_up(struct line *line)
{
    watch_remove(&line->watch);
    /* A forked child may hold the socket open. */
    shutdown(line->watch.fd, SHUT_RDWR);
    close(line->watch.fd);
    if (line->unsent_ring >= 0)
        close(line->unsent_ring);
    list_unlink(&line->link);
    free(line);
}

/* Returns false when the line is dead. */
static bool listen_to(struct line *line)
{
    struct greeting greeting;
    int fds[GREETING_FDS];
    ssize_t length = local_receive(line->watch.fd, &greeting, sizeof greeting, fds, GREETING_FDS);
    if (length < 0 && errno == EMFILE && line->visit)
        die("cannot take the memory of a process of another job: %m");
    if (length <= 0)
        return length < 0 && errno == EAGAIN;
    struct visit *visit = length == sizeof greeting ? handlers->visit_of(greeting.name) : NULL;
    bool is_welcome = visit && !visit->is_greeted && !visit->has_left && (!line->visit || line->visit == visit);
    if (is_welcome) {
        line->visit = visit;
        welcome(line, &greeting, fds);
    }
    close(fds[SEGMENT_FD]);
    close(fds[RING_FD]);
    return is_welcome;
}

static void on_line_ready(struct watch *watch, uint32_t events);

static struct line *add_line(int fd, struct visit *visit)
{
    struct line *line = must_allocate(sizeof *line);
    *line = (struct line){{fd, on_line_ready}, visit, -1};
    if (!watch_add(&line->watch, EPOLLIN))
        die("cannot watch a socket to a process of another job: %m");
    list_append(&lines, &line->link);
    return line;
}

static void on_knock(struct watch *watch, uint32_t events)
{
    (void)events;
    for (int fd; (fd = local_accept(watch->fd)) >= 0 || errno != EAGAIN;) {
        if (fd < 0 && errno != EACCES && errno != ECONNABORTED)
            die("cannot let in a process of another job: %m");
        struct line *line = fd >= 0 ? add_line(fd, NULL) : NULL;
        if (line && !listen_to(line))
            hang_up(line);
    }
}

static void see_off(struct visit *visit)
{
    /* It may have dialled too, and written its last messages behind a greeting that is still at the door. */
    if (!visit->is_greeted)
        on_knock(&door, EPOLLIN);
    list_for_each (line, &lines, struct line, link)
        if ((!line->visit && !listen_to(line)) || line->visit == visit)
            hang_up(line);
    visit->has_left = true;
    handlers->on_leave(visit);
}

static void on_line_ready(struct watch *watch, uint32_t events)
{
    (void)events;
    struct line *line = container_of(watch, struct line, watch);
    if (line->unsent_ring >= 0)
        send_greeting(line);
    if (listen_to(line))
        return;
    if (line->visit)
        see_off(line->visit);
    else
        hang_up(line);
}

uint64_t door_open(const struct door_handlers *door_handlers)
{
    if (own_id)
        return own_id;
    uint64_t id = random_word() | 1;
    handlers = door_handlers;
    door = (struct watch){local_listen("door", id), on_knock};
    if (door.fd >= 0 && watch_add(&door, EPOLLIN))
        own_id = id;
    else
        close(door.fd);
    return own_id;
}

bool door_owes_greeting(void)
{
    list_for_each (line, &lines, struct line, link)
        if (line->unsent_ring >= 0)
            return true;
    return false;
}

void door_close(void)
{
    if (!own_id)
        return;
    list_for_each (line, &lines, struct line, link)
        hang_up(line);
    watch_remove(&door);
    close(door.fd);
    own_id = 0;
}

void door_dial(struct visit *visit, uint64_t door_id)
{
    if (visit->own_ring || visit->has_left)
        return;
    int fd = local_connect("door", door_id);
    if (fd < 0 && errno != ECONNREFUSED && errno != EACCES)
        die("cannot call a process of another job: %m");
    if (fd < 0) {
        visit->has_left = true;
        handlers->on_leave(visit);
        return;
    }
    greet(add_line(fd, visit));
}

void door_end_visit(struct visit *visit, struct channel *channel)
{
    /* A copy by cross-memory attach that is under way then fails, as it does with any dead process. */
    static struct area vacated;
    if (visit->is_greeted) {
        inbox_unpin(channel);
        fragment_take_all_back(channel);
        munmap(channel->reader.ring, ring_size(RING_SLOTS));
        munmap(channel->area, visit->area_size);
        *channel = (struct channel){.inline_limit = -1, .area = &vacated};
    }
    if (visit->own_ring)
        munmap(visit->own_ring, ring_size(RING_SLOTS));
    visit->own_ring = NULL;
}
