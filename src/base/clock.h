/* Time, in nanoseconds. */
#pragma once
#include <stdint.h>
#include <time.h>

#define MICROSECOND ((int64_t)1000)
#define MILLISECOND ((int64_t)1000000)
#define SECOND ((int64_t)1000000000)

static inline int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

/* Cheaper, and up to a few milliseconds behind. */
static inline int64_t clock_roughly_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline struct timespec clock_timespec(int64_t duration)
{
    return (struct timespec){duration / SECOND, duration % SECOND};
}

static inline void clock_sleep(int64_t duration)
{
    struct timespec span = clock_timespec(duration);
    nanosleep(&span, NULL);
}
