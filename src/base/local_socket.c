#include "base/local_socket.h"

#include "base/abstract_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC };

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(MOST_PASSED_DESCRIPTORS * sizeof(int))];
};

/* One boot of one kernel, and one network namespace in it. Without /proc, the host's name has to do. */
uint64_t local_network_id(void)
{
    uint64_t words[8] = {0}, id = 0;
    struct stat namespace = {0};
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, words, sizeof words) <= 0)
        gethostname((char *)words, sizeof words);
    close(fd);
    stat("/proc/self/ns/net", &namespace);
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        id = scramble(id + words[i]);
    return scramble(id + namespace.st_ino);
}

static int keep_if(bool is_good, int fd)
{
    int error = errno;
    if (!is_good && fd >= 0)
        close(fd);
    errno = error;
    return is_good ? fd : -1;
}

static bool is_same_user(int fd)
{
    struct ucred other;
    errno = EACCES;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &other, &(socklen_t){sizeof other}) == 0 && other.uid == geteuid();
}

int local_listen(const char *purpose, uint64_t id)
{
    struct abstract_address name = abstract_address(purpose, id);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | FLAGS, 0);
    return keep_if(fd >= 0 && bind(fd, &name.address, name.length) == 0 && listen(fd, SOMAXCONN) == 0, fd);
}

int local_connect(const char *purpose, uint64_t id)
{
    struct abstract_address name = abstract_address(purpose, id);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | FLAGS, 0);
    return keep_if(fd >= 0 && connect(fd, &name.address, name.length) == 0 && is_same_user(fd), fd);
}

int local_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, FLAGS);
    return keep_if(fd >= 0 && is_same_user(fd), fd);
}

bool local_send(int socket, const void *bytes, size_t size, const int *fds, int fd_count)
{
    union control control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size}, .msg_iovlen = 1};
    if (fd_count > 0) {
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), fds, fd_count * sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

ssize_t local_receive(int socket, void *bytes, size_t size, int *fds, int fd_count)
{
    union control control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t length = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    if (length <= 0)
        return length;
    int passed[MOST_PASSED_DESCRIPTORS];
    int count =
        control.header.cmsg_type == SCM_RIGHTS ? (int)((control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int)) : 0;
    memcpy(passed, CMSG_DATA(&control.header), sizeof passed);
    for (int i = 0; i < count; i++) {
        if (count == fd_count)
            fds[i] = passed[i];
        else
            close(passed[i]);
    }
    errno = EMFILE;
    return count == fd_count ? length : -1;
}
