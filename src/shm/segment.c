#include "shm/segment.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/huge_pages.h"
#include "base/local_socket.h"
#include "base/random.h"
#include "base/say.h"
#include "boot/job.h"
#include "shm/ring.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GIVEN_UP = 1 << 30 };

/* Every rank has passed the exchange, so if none arrives for this long, those that are left cannot. */
#define HAND_OVER_PATIENCE (3 * SECOND)

struct segment segment = {.fd = -1};
struct area *own_area;

static int listener = -1;
static uint64_t private_token;

/* Rings shrink as their number grows with the square of the ranks. */
static uint32_t ring_slots_for(int ranks)
{
    return ranks <= 16 ? 1024 : ranks <= 128 ? 256 : 64;
}

static void lay_out(int ranks)
{
    segment.area_count = ranks;
    segment.ring_slots = ring_slots_for(ranks);
    segment.ring_size = ring_size(segment.ring_slots);
    segment.rings_at = round_up((int64_t)sizeof(struct area) + round_up(ranks, 64) / 8, FALSE_SHARING_RANGE);
    segment.fragments_at = round_up((int64_t)(segment.rings_at + ranks * segment.ring_size), SMALL_PAGE);
    segment.area_size = segment.fragments_at + FRAGMENT_SPACE + SHUTTLE_SPACE + BOARD_SPACE;
    segment.cpus_at = NOTICE_RANKS * sizeof(struct notices);
    segment.areas_at = round_up((int64_t)(segment.cpus_at + CPU_SETSIZE * sizeof(struct cpu_turns)), SMALL_PAGE);
    segment.size = segment.areas_at + ranks * segment.area_size;
}

static bool create_memory(void)
{
    segment.fd = memfd_create("ferry", MFD_CLOEXEC);
    return (segment.fd >= 0 && ftruncate(segment.fd, (off_t)segment.size) == 0) ||
           explain("cannot create shared memory: %m");
}

static bool map_memory(void)
{
    segment.base = huge_pages_map_aligned(segment.fd, segment.size);
    if (segment.base == MAP_FAILED)
        return explain("cannot map %zu MiB of shared address space: %m", segment.size >> 20);
    /* A core dump would fill in every page of it. */
    madvise(segment.base, segment.size, MADV_DONTDUMP);
    return true;
}

bool segment_offer(void)
{
    lay_out(job.local_size);
    if (job.local_rank != 0)
        return true;
    if (!create_memory())
        return false;
    if (job.local_size == 1)
        return true;
    uint64_t id = random_word();
    listener = local_listen("segment", id);
    return job_put("segment", &id, sizeof id);
}

/* The kernel limits how many descriptors one user has under way. */
static bool hand_to(int client, int64_t deadline)
{
    while (!local_send(client, "", 1, &segment.fd, 1)) {
        if (errno != ETOOMANYREFS || clock_now() > deadline)
            return false;
        clock_sleep(MILLISECOND);
    }
    return true;
}

static void hand_out(void)
{
    int64_t deadline = clock_now() + HAND_OVER_PATIENCE;
    for (int served = 1; listener >= 0 && served < job.local_size;) {
        bool is_late = clock_now() > deadline;
        poll(&(struct pollfd){listener, POLLIN}, 1, 100);
        int client = local_accept(listener);
        bool is_served = client >= 0 && hand_to(client, deadline);
        close(client);
        if (is_served) {
            served++;
            deadline = clock_now() + HAND_OVER_PATIENCE;
        } else if (is_late) {
            break;
        }
    }
    close(listener);
}

static bool fetch(void)
{
    uint64_t id;
    if (!job_get(job_rank_of_local(0), "segment", &id, sizeof id))
        return false;
    int server = local_connect("segment", id);
    /* The backlog can be shorter than the host has ranks. */
    for (; server < 0 && errno == EAGAIN; server = local_connect("segment", id))
        clock_sleep(MILLISECOND);
    if (server >= 0 && TEMP_FAILURE_RETRY(poll(&(struct pollfd){server, POLLIN}, 1, -1)) > 0)
        local_receive(server, &(char){0}, 1, &segment.fd, 1);
    close(server);
    return true;
}

/* Every rank that has the segment gets the same answer, since giving up and the last arrival change one word. */
static bool do_all_arrive(void)
{
    _Atomic uint32_t *arrivals = &segment_area(0)->arrivals;
    uint32_t all = job.local_size, seen = ++*arrivals;
    if (seen == all)
        futex_wake(arrivals, ACROSS_PROCESSES);
    for (int64_t deadline = clock_now() + HAND_OVER_PATIENCE; seen < all;) {
        futex_wait(arrivals, seen, 100 * MILLISECOND, ACROSS_PROCESSES);
        if (*arrivals != seen)
            deadline = clock_now() + HAND_OVER_PATIENCE;
        else if (clock_now() > deadline)
            atomic_compare_exchange_strong(arrivals, &seen, GIVEN_UP);
        seen = *arrivals;
    }
    return seen == all;
}

static bool stand_apart(void)
{
    if (job.local_rank == 0)
        say("not all ranks on this host can share memory with this one, so they use TCP. Are they in different "
            "containers, or run by different users?");
    if (segment.base)
        munmap(segment.base, segment.size);
    close(segment.fd);
    job_stand_apart();
    return segment_offer() && map_memory();
}

bool segment_attach(void)
{
    if (job.local_rank == 0)
        hand_out();
    else if (!fetch())
        return false;
    bool has_memory = segment.fd >= 0;
    if (has_memory && !map_memory())
        return false;
    if (!(has_memory && do_all_arrive()) && !stand_apart())
        return false;
    own_area = segment_area(job.local_rank);
    own_area->pid = getpid();
    struct stat namespace;
    own_area->pid_namespace = stat("/proc/self/ns/pid", &namespace) == 0 ? namespace.st_ino : 0;
    own_area->token = private_token = random_word();
    own_area->token_address = (uintptr_t)&private_token;
    return true;
}
