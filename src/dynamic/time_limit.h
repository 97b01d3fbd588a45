/* Waits that give up. */
#pragma once
#include "p2p/wait.h"

/* Like wait_until, for at most `seconds`. Returns whether the condition holds. */
bool wait_at_most(double seconds, bool (*condition)(void *subject), void *subject, const char *purpose);

/* Waits until a descriptor that no watch has is ready for the epoll events. */
bool wait_for_descriptor(double seconds, int fd, uint32_t events, const char *purpose);

#define NO_TIME_LIMIT 1e9
