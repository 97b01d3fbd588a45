/* Sleeping on a word. */
#pragma once
#include "base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum futex_reach { ACROSS_PROCESSES = 0, WITHIN_PROCESS = FUTEX_PRIVATE_FLAG };

#define FOREVER ((int64_t)-1)

/* Sleeps while the word holds `value`. It may return early for no reason. */
static inline void futex_wait(_Atomic uint32_t *word, uint32_t value, int64_t timeout, enum futex_reach reach)
{
    struct timespec span = clock_timespec(timeout);
    syscall(SYS_futex, word, FUTEX_WAIT | reach, value, timeout == FOREVER ? NULL : &span, NULL, 0);
}

static inline void futex_wake(_Atomic uint32_t *word, enum futex_reach reach)
{
    syscall(SYS_futex, word, FUTEX_WAKE | reach, INT_MAX, NULL, NULL, 0);
}
