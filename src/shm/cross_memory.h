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
bool cross_memory_write(struct channel *channel, uintptr_t to, const void *from, int64_t bytes);
