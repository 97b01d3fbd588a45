/* MPI_Comm_join: the two ends swap the names of ports over the user's socket, and the lesser name is called. A name
 * holds a secret, so it travels sealed, under a key that the ends agree on for this call alone. */
#include "base/random.h"
#include "base/settings.h"
#include "dynamic/connect.h"
#include "dynamic/time_limit.h"
#include "generated/dynamic.h"
#include "net/libraries.h"
#include "object/error.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>

struct greeting {
    char protocol[16];
    uint8_t public_key[crypto_box_PUBLICKEYBYTES];
};

/* The key seals one name in each direction, so the sender's public key can be the nonce. */
_Static_assert(crypto_box_NONCEBYTES <= crypto_box_PUBLICKEYBYTES, "a public key has enough bytes for a nonce");

/* Moves exactly `size` bytes, so that the socket is left as it was found. */
static int move(int fd, char *bytes, size_t size, bool sends)
{
    for (size_t done = 0; done < size;) {
        ssize_t moved = sends ? send(fd, bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL)
                              : recv(fd, bytes + done, size - done, MSG_DONTWAIT);
        if (moved == 0)
            return fail(MPI_ERR_OTHER, "the other end closed the socket");
        if (moved < 0 && errno != EAGAIN)
            return fail(MPI_ERR_ARG, "fd is %d, which is no connected socket: %m", fd);
        if (moved < 0)
            wait_for_descriptor(NO_TIME_LIMIT, fd, sends ? EPOLLOUT : EPOLLIN, "the other end of the socket to join");
        done += max64(moved, 0);
    }
    return MPI_SUCCESS;
}

static int swap(int fd, void *own, void *other, size_t size)
{
    int error = move(fd, own, size, true);
    return error ? error : move(fd, other, size, false);
}

static int refuse_stranger(void)
{
    return fail(MPI_ERR_OTHER, "what came over the socket is not from MPI_Comm_join");
}

static int swap_names(int fd, const char *own_name, char *other_name)
{
    uint8_t private_key[crypto_box_SECRETKEYBYTES], key[crypto_box_BEFORENMBYTES];
    struct greeting own = {"ferry-join-1"}, other;
    random_fill(private_key, sizeof private_key);
    libraries.derive_public_key(own.public_key, private_key);
    int error = swap(fd, &own, &other, sizeof own);
    if (error)
        return error;
    bool is_echo = memcmp(&own, &other, sizeof own) == 0;
    if (is_echo || memcmp(own.protocol, other.protocol, sizeof own.protocol) != 0 ||
        libraries.agree_on_secret(key, other.public_key, private_key) != 0)
        return refuse_stranger();
    uint8_t sent[crypto_box_MACBYTES + PORT_NAME_SIZE], received[sizeof sent];
    libraries.seal(sent, (const uint8_t *)own_name, PORT_NAME_SIZE, own.public_key, key);
    error = swap(fd, sent, received, sizeof sent);
    if (!error && libraries.unseal((uint8_t *)other_name, received, sizeof received, other.public_key, key) != 0)
        return refuse_stranger();
    return error;
}

static int pair_over(int fd, struct port *port, struct pairing *pairing)
{
    char other[PORT_NAME_SIZE + 1] = "";
    int error = swap_names(fd, port->name, other);
    if (error)
        return error;
    if (!port_name_read(other, &(struct port_address){0}))
        return refuse_stranger();
    double seconds = (double)settings.connect_timeout;
    return strcmp(port->name, other) < 0 ? port_accept(port, seconds, NULL, pairing)
                                         : port_call(other, seconds, pairing);
}

int ferry_comm_join(int fd, struct comm **intercomm)
{
    if (!comm_self)
        return fail(MPI_ERR_OTHER, "it needs MPI_Init; with sessions alone, use MPI_Comm_accept and MPI_Comm_connect");
    struct port *port = port_open(true);
    if (!port)
        return fail_as_explained(MPI_ERR_OTHER);
    struct pairing pairing = {0};
    int error = pair_over(fd, port, &pairing);
    error = connect_groups(comm_self, 0, error, &pairing, intercomm);
    port_close(port);
    return error;
}
