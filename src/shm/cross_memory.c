#include "shm/cross_memory.h"

#include "base/settings.h"

#include <sys/prctl.h>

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

bool cross_memory_write(struct channel *channel, uintptr_t to, const void *from, int64_t bytes)
{
    return copy(channel, true, (void *)from, to, bytes);
}

bool cross_memory_works(struct channel *channel)
{
    if (channel->cross_memory == CROSS_MEMORY_UNTRIED) {
        /* In another pid namespace, the pid could be a stranger's. */
        uint64_t token = 0;
        bool works = (settings.cross_memory || channel->area == own_area) &&
                     cross_memory_read(channel, &token, channel->area->token_address, sizeof token) &&
                     token == channel->area->token;
        channel->cross_memory = works ? CROSS_MEMORY_WORKS : CROSS_MEMORY_DENIED;
    }
    return channel->cross_memory == CROSS_MEMORY_WORKS;
}
