#include "shm/segment.h"

#include "base/abstract_socket.h"
#include "base/clock.h"
#include "base/futex.h"
#include "base/random.h"
#include "base/say.h"
#include "boot/job.h"
#include "shm/ring.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE = 4096, GIVEN_UP = 1 << 30 };

/* Every rank has passed the exchange, so if none arrives for this long, those that are left cannot. */
#define HAND_OVER_PATIENCE (3 * SECOND)

struct segment segment;
struct area *own_area;

static int memory_fd = -1, listener = -1;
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
    segment.fragments_at = round_up((int64_t)(segment.rings_at + ranks * segment.ring_size), PAGE);
    segment.area_size = segment.fragments_at + FRAGMENT_SPACE + BOARD_SPACE;
    segment.size = segment.areas_at + ranks * segment.area_size;
}

static bool is_same_user(int socket)
{
    struct ucred other;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &other, &(socklen_t){sizeof other}) == 0 &&
           other.uid == geteuid();
}

/* Sends the descriptor, or receives it. */
static bool pass_memory(int socket, bool sends)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = (struct cmsghdr *)control;
    if (sends) {
        *header =
            (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &memory_fd, sizeof(int));
        return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == 1;
    }
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != 1 || header->cmsg_type != SCM_RIGHTS)
        return false;
    memcpy(&memory_fd, CMSG_DATA(header), sizeof(int));
    return true;
}

static bool create_memory(void)
{
    memory_fd = memfd_create("ferry", MFD_CLOEXEC);
    return (memory_fd >= 0 && ftruncate(memory_fd, (off_t)segment.size) == 0) ||
           explain("cannot create shared memory: %m");
}

static bool map_memory(void)
{
    segment.base = mmap(NULL, segment.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, memory_fd, 0);
    if (segment.base == MAP_FAILED)
        return explain("cannot map %zu MiB of shared address space: %m", segment.size >> 20);
    close(memory_fd);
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
    struct abstract_address name = abstract_address("segment", id);
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (bind(listener, &name.address, name.length) != 0 || listen(listener, job.local_size) != 0) {
        close(listener);
        listener = -1;
    }
    return job_put("segment", &id, sizeof id);
}

static void hand_out(void)
{
    int64_t deadline = clock_now() + HAND_OVER_PATIENCE;
    for (int served = 1; listener >= 0 && served < job.local_size;) {
        bool is_late = clock_now() > deadline;
        poll(&(struct pollfd){listener, POLLIN}, 1, 100);
        int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        bool is_served = client >= 0 && is_same_user(client) && pass_memory(client, true);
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
    struct abstract_address name = abstract_address("segment", id);
    int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (TEMP_FAILURE_RETRY(connect(server, &name.address, name.length)) == 0 && is_same_user(server))
        pass_memory(server, false);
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
    job_stand_apart();
    return segment_offer() && map_memory();
}

bool segment_attach(void)
{
    if (job.local_rank == 0)
        hand_out();
    else if (!fetch())
        return false;
    bool has_memory = memory_fd >= 0;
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
