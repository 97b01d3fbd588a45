#include "shm/cross_memory.h"

#include "base/settings.h"

#include <sys/prctl.h>
#include <sys/uio.h>

void cross_memory_allow(pid_t launcher)
{
    if (settings.cross_memory && launcher > 1)
        prctl(PR_SET_PTRACER, launcher);
}

bool cross_memory_read(struct channel *channel, void *to, uintptr_t from, int64_t bytes)
{
    if (channel->area == own_area) {
        memcpy(to, (const void *)from, bytes);
        return true;
    }
    struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
    if (process_vm_readv(channel->area->pid, &local, 1, &remote, 1, 0) == bytes)
        return true;
    channel->cross_memory = CROSS_MEMORY_DENIED;
    return false;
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
