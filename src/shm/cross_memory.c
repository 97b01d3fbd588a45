#include "shm/cross_memory.h"

#include "base/clock.h"
#include "base/settings.h"

#include <sys/prctl.h>

#define LONGEST_WRITE SECOND

/* Permits are even, and this is added while one is in use. */
enum { IS_WRITING = 1 };

void cross_memory_allow(pid_t launcher)
{
    if (settings.cross_memory && launcher > 1)
        prctl(PR_SET_PTRACER, launcher);
}

bool cross_memory_copy(struct channel *channel, bool writes, struct iovec here, const struct iovec *there, int count)
{
    ssize_t copied = (writes ? process_vm_writev : process_vm_readv)(channel->area->pid, &here, 1, there, count, 0);
    if (copied == (ssize_t)here.iov_len)
        return true;
    channel->cross_memory = CROSS_MEMORY_DENIED;
    return false;
}

static bool copy(struct channel *channel, bool writes, void *here, uintptr_t there, int64_t bytes)
{
    if (channel->area == own_area) {
        memcpy(writes ? (void *)there : here, writes ? here : (void *)there, bytes);
        return true;
    }
    return cross_memory_copy(channel, writes, (struct iovec){here, bytes}, &(struct iovec){(void *)there, bytes}, 1);
}

bool cross_memory_read(struct channel *channel, void *to, uintptr_t from, int64_t bytes)
{
    return copy(channel, false, to, from, bytes);
}

/* In another pid namespace, the pid could be a stranger's. */
static bool can_read_token(struct channel *channel)
{
    uint64_t token = 0;
    return cross_memory_read(channel, &token, channel->area->token_address, sizeof token) &&
           token == channel->area->token;
}

bool cross_memory_works(struct channel *channel)
{
    if (channel->cross_memory == CROSS_MEMORY_UNTRIED) {
        bool works = (settings.cross_memory || channel->area == own_area) && can_read_token(channel);
        channel->cross_memory = works ? CROSS_MEMORY_WORKS : CROSS_MEMORY_DENIED;
    }
    return channel->cross_memory == CROSS_MEMORY_WORKS;
}

uint32_t cross_memory_permit(const struct channel *channel)
{
    return load_relaxed(&channel->reader.ring->permit) & ~IS_WRITING;
}

bool cross_memory_write_by_permit(struct channel *channel, uint32_t permit, uintptr_t to, const void *from,
                                  int64_t bytes)
{
    _Atomic uint32_t *current = &channel->writer.ring->permit;
    if (!atomic_compare_exchange_strong(current, &(uint32_t){permit}, permit + IS_WRITING))
        return false;
    bool has_written = copy(channel, true, (void *)from, to, bytes);
    store_release(current, permit);
    return has_written;
}

bool cross_memory_void_permits(struct channel *channel)
{
    uint32_t permit = cross_memory_permit(channel);
    return atomic_compare_exchange_strong(&channel->reader.ring->permit, &permit, permit + 2 * IS_WRITING);
}

void cross_memory_shut_out(struct channel *channel)
{
    int64_t deadline = clock_now() + LONGEST_WRITE;
    while (!cross_memory_void_permits(channel) && can_read_token(channel) && clock_now() < deadline)
        clock_sleep(100 * MICROSECOND);
}
