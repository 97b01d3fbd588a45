// run: 2
// run: 4
// run: 3 FERRY_TRANSPORTS=tcp
/* Ports, names and joining, between the halves of one job. Set SPREAD to run it on several hosts. */
#include "dynamic/dynamic.h"

#include <ctype.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

static void unique_service(char name[static 64], const char *purpose)
{
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 0, WORLD);
    snprintf(name, 64, "%s of test %d", purpose, pid);
}

static void halves_connect_by_name(void)
{
    char port[MPI_MAX_PORT_NAME] = "", service[64];
    MPI_Comm half, other;
    unique_service(service, "halves");
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name(service, MPI_INFO_NULL, port);
    }
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Lookup_name(service, MPI_INFO_NULL, port);
    for (int round = 0; round < 3; round++) {
        (rank % 2 ? MPI_Comm_connect : MPI_Comm_accept)(rank < 2 ? port : NULL, MPI_INFO_NULL, 0, half, &other);
        talk_to_all(other);
        MPI_Comm_disconnect(&other);
    }
    if (rank == 0) {
        MPI_Unpublish_name(service, MPI_INFO_NULL, port);
        MPI_Close_port(port);
    }
    MPI_Comm_free(&half);
}

static void bad_names_are_refused(void)
{
    char port[MPI_MAX_PORT_NAME], service[64];
    unique_service(service, "twice");
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Lookup_name(service, MPI_INFO_NULL, port), MPI_ERR_NAME, service);
    MPI_Barrier(WORLD);
    if (rank == 0)
        CHECK_EQUAL(MPI_Publish_name(service, MPI_INFO_NULL, "any:text"), MPI_SUCCESS);
    MPI_Barrier(WORLD);
    CHECK_ERROR(MPI_Publish_name(service, MPI_INFO_NULL, "other"), MPI_ERR_SERVICE, "");
    CHECK(MPI_Lookup_name(service, MPI_INFO_NULL, port) == MPI_SUCCESS && strcmp(port, "any:text") == 0);
    MPI_Barrier(WORLD);
    if (rank == 0)
        CHECK_EQUAL(MPI_Unpublish_name(service, MPI_INFO_NULL, "any:text"), MPI_SUCCESS);
    MPI_Barrier(WORLD);
    CHECK_ERROR(MPI_Unpublish_name(service, MPI_INFO_NULL, "any:text"), MPI_ERR_SERVICE, "has not published");
    CHECK_ERROR(MPI_Lookup_name(service, MPI_INFO_NULL, port), MPI_ERR_NAME, service);
}

static void bad_ports_are_refused(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm other;
    MPI_Info brief = info_of("timeout", "0.05"), bad = info_of("timeout", "soon");
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
    CHECK_ERROR(MPI_Comm_connect("nonsense", MPI_INFO_NULL, 1, WORLD, &other), MPI_ERR_PORT, "not the name of a port");
    CHECK_ERROR(MPI_Comm_connect(port, bad, 1, WORLD, &other), MPI_ERR_INFO_VALUE, "\"soon\"");
    CHECK_ERROR(MPI_Comm_accept(port, brief, 1, WORLD, &other), MPI_ERR_PORT, "not open in this process");
    CHECK_ERROR(MPI_Comm_connect(port, brief, 1, WORLD, &other), MPI_ERR_PORT, "no one accepted");
    /* The call that was given up must not be taken for a client. */
    CHECK_ERROR(MPI_Comm_accept(port, brief, 0, WORLD, &other), MPI_ERR_PORT, "no client connected");

    uint64_t seed = 7;
    for (int round = 0; rank == 1 && round < 5000; round++) {
        char damaged[MPI_MAX_PORT_NAME];
        size_t at = random_below(&seed, strlen(port));
        memcpy(damaged, port, sizeof port);
        damaged[at] = (char)(round % 4 ? damaged[at] ^ (1 + (int)random_below(&seed, 127)) : 0);
        CHECK_ERROR(MPI_Comm_connect(damaged, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other), MPI_ERR_PORT, "name of");
    }
    if (rank == 0)
        MPI_Close_port(port);
    MPI_Barrier(WORLD);
    CHECK_ERROR(MPI_Comm_connect(port, MPI_INFO_NULL, 1, WORLD, &other), MPI_ERR_PORT, "has been closed");
    CHECK_ERROR(MPI_Close_port(port), MPI_ERR_PORT, "not open");
    CHECK_ERROR(MPI_Comm_disconnect(&(MPI_Comm){WORLD}), MPI_ERR_COMM, "MPI_COMM_WORLD");
    MPI_Info_free(&brief);
    MPI_Info_free(&bad);
}

static int connect_first_two(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (rank == 1) {
        MPI_Recv(&address, sizeof address, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(connect(fd, &address, sizeof address) == 0);
        return fd;
    }
    CHECK(bind(fd, &address, sizeof address) == 0 && listen(fd, 1) == 0);
    getsockname(fd, &address, &(socklen_t){sizeof address});
    MPI_Send(&address, sizeof address, MPI_BYTE, 1, 0, WORLD);
    int accepted = accept(fd, NULL, NULL);
    close(fd);
    return accepted;
}

static void join_leaves_the_socket_clean(void)
{
    MPI_Comm other;
    char letter;
    CHECK_ERROR(MPI_Comm_join(-1, &other), MPI_ERR_ARG, "fd is -1");
    if (rank > 1 || getenv("SPREAD"))
        return;
    int fd = connect_first_two();
    CHECK_EQUAL(MPI_Comm_join(fd, &other), MPI_SUCCESS);
    talk_to_all(other);
    CHECK(write(fd, "x", 1) == 1 && read(fd, &letter, 1) == 1 && letter == 'x');
    MPI_Comm_disconnect(&other);
    close(fd);
}

struct tap {
    int inner, outer;
    char heard[4096];
    size_t length;
};

/* Passes bytes both ways until the inner socket is closed, and keeps a copy. */
static void *relay(void *argument)
{
    struct tap *tap = argument;
    struct pollfd ends[2] = {{tap->inner, POLLIN}, {tap->outer, POLLIN}};
    while (poll(ends, 2, -1) > 0) {
        int from = !ends[0].revents;
        ssize_t count = read(ends[from].fd, tap->heard + tap->length, sizeof tap->heard - tap->length);
        if (count <= 0)
            break;
        CHECK(write(ends[!from].fd, tap->heard + tap->length, count) == count);
        tap->length += count;
    }
    return NULL;
}

static void join_shows_no_port_name(void)
{
    MPI_Comm other;
    pthread_t thread;
    int pair[2];
    if (rank > 1 || getenv("SPREAD"))
        return;
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    struct tap tap = {pair[1], connect_first_two()};
    pthread_create(&thread, NULL, relay, &tap);
    CHECK_EQUAL(MPI_Comm_join(pair[0], &other), MPI_SUCCESS);
    talk_to_all(other);
    MPI_Comm_disconnect(&other);
    close(pair[0]);
    pthread_join(thread, NULL);
    close(tap.inner);
    close(tap.outer);
    /* A name is over a hundred printable characters. Chance does not put 40 in a row. */
    CHECK(tap.length > 0);
    for (size_t at = 0, run = 0; at < tap.length; at++) {
        run = isgraph((unsigned char)tap.heard[at]) ? run + 1 : 0;
        CHECK(run < 40);
    }
}

static void join_refuses_other_talk(void)
{
    static const char talk[][512] = {"GET / HTTP/1.1", "ferry-join-1",
                                     "ferry-join-1\0\0\0\0a key, and then no sealed name"};
    for (int i = 0; i < LENGTH(talk); i++) {
        int pair[2];
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
        CHECK(write(pair[1], talk[i], sizeof *talk) == sizeof *talk);
        CHECK_ERROR(MPI_Comm_join(pair[0], &(MPI_Comm){0}), MPI_ERR_OTHER, "not from MPI_Comm_join");
        close(pair[0]);
        close(pair[1]);
    }
}

TEST_MAIN(halves_connect_by_name, bad_names_are_refused, bad_ports_are_refused, join_leaves_the_socket_clean,
          join_shows_no_port_name, join_refuses_other_talk)
