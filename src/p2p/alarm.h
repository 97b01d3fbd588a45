/* A timer that wakes the helper thread, so that gathered packets leave even if the application goes off to compute.
 * Setting it is a system call and ringing it a switch of threads, so one setting serves several bursts, and an
 * application that is polling stops it just before it rings. */
#pragma once
#include "base/clock.h"
#include "base/compiler.h"
#include "base/ordering.h"

INTERNAL struct alarm {
    _Atomic int fd;         /* -1 until it is opened */
    _Atomic bool is_wanted; /* something has gathered since the last flush */
    int64_t due_at;         /* 0 when it is not set */
} flush_alarm;

/* Explains a failure and returns false. */
bool alarm_open(void);

/* A delay of 0 stops it. */
void alarm_set(int64_t now, int64_t delay);

/* For the helper thread, without the lock. Returns whether it rang. */
bool alarm_sleep(int64_t timeout);
