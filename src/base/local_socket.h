/* Sockets between one user's processes on a host. They never block, and carry whole messages. */
#pragma once
#include "base/compiler.h"

#include <sys/types.h>

enum { MOST_PASSED_DESCRIPTORS = 2 };

/* Equal for processes that share such sockets, and a loopback interface. */
uint64_t local_network_id(void);

/* These return a descriptor, or -1 with errno set. Another user's process at the far end is refused with EACCES. */
int local_listen(const char *purpose, uint64_t id);
int local_connect(const char *purpose, uint64_t id);
int local_accept(int listener);

bool local_send(int socket, const void *bytes, size_t size, const int *fds, int fd_count);

/* Like recv. A message with any other number of descriptors fails with EMFILE, which is the usual cause. */
ssize_t local_receive(int socket, void *bytes, size_t size, int *fds, int fd_count);
