/* Writing to a socket by reference, which spares the kernel a page's allocation, clearing and filling for each page.
 * It may read the memory until the other end has received it. */
#pragma once
#include "base/compiler.h"

#include <sys/types.h>

/* Returns what `send` would, and copies where the kernel takes no reference. It raises no signal. */
ssize_t splice_to_socket(int socket, const void *bytes, size_t count);

void splice_close(void);
