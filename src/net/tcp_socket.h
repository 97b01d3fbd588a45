/* The sockets of the TCP rail, for the end that listens and the one that dials. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A stopped rank is as silent as another program that has taken its port, so its kernel has to speak for it. Ferry's
 * listeners send with the highest hop limit, and systems start at 64 or 128. A dialler that has heard nothing drops
 * what comes with less (as in RFC 5082), and to its keep-alives a stranger is then a host that has vanished. */
enum { LISTENER_HOPS = 255, FEWEST_HOPS_LEFT = 129 };

/* Returns -1 with errno set. */
int tcp_make_socket(int family);
void tcp_set_option(int fd, int level, int name, int64_t value);
bool tcp_send_whole(int fd, const void *message, size_t size);

/* After a call that could not make a descriptor: returns whether it is worth trying again. */
bool tcp_make_room_for_descriptor(void);
