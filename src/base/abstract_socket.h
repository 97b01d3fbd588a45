/* Names for Unix sockets that leave no file behind. */
#pragma once
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

struct abstract_address {
    struct sockaddr_un address;
    socklen_t length;
};

static inline struct abstract_address abstract_address(const char *purpose, uint64_t id)
{
    struct abstract_address name = {.address.sun_family = AF_UNIX};
    char *path = name.address.sun_path;
    int length = snprintf(path + 1, sizeof name.address.sun_path - 1, "ferry-%s-%016" PRIx64, purpose, id);
    name.length = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    return name;
}
