/* Reaching another process's memory through the kernel, where that is allowed. */
#pragma once
#include "shm/channel.h"

#include <sys/uio.h>

/* The kernel cuts a longer copy short. */
#define CROSS_MEMORY_LIMIT (1024 * MIB)

/* Under Yama, opens this process to the launcher's descendants and to no one else. */
void cross_memory_allow(pid_t launcher);

bool cross_memory_works(struct channel *channel);

/* These return false if the kernel refuses, and then cross_memory_works does too. */
bool cross_memory_copy(struct channel *channel, bool writes, struct iovec here, const struct iovec *there, int count);
bool cross_memory_read(struct channel *channel, void *to, uintptr_t from, int64_t bytes);

/* A process that has asked the other end to write into its memory must be able to call that off, before it copies the
 * data itself or hands the buffer back. So each such write needs a permit, and a new permit voids all earlier ones. */
uint32_t cross_memory_permit(const struct channel *channel);

/* Also returns false, having written nothing, for a permit that is void. */
bool cross_memory_write_by_permit(struct channel *channel, uint32_t permit, uintptr_t to, const void *from,
                                  int64_t bytes);

/* Returns false, having done nothing, while the other end is writing. */
bool cross_memory_void_permits(struct channel *channel);

/* The same for a process that is taken for dead, and may not be. It waits for a write that is under way. */
void cross_memory_shut_out(struct channel *channel);
