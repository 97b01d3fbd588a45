/* traffic SCENE FOLDER: traffic for the Python tests to disturb. They steer it by making files in the folder. */
#include "check.h"

#include <sys/socket.h>

static bool is_there(const char *name)
{
    return access(name, F_OK) == 0;
}

static void await(const char *name)
{
    while (!is_there(name))
        usleep(1000);
}

/* Swaps messages of 1 B to 1 MiB, and checks every byte. */
static void flow(void)
{
    unsigned char *in = calloc(1 << 20, 1);
    for (int step = 0, is_over = false; !is_over; step++) {
        int bytes = 1 << step % 21;
        unsigned char *out = patterned(bytes, step + rank);
        MPI_Sendrecv(out, bytes, MPI_BYTE, !rank, 0, in, bytes, MPI_BYTE, !rank, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(has_pattern(in, bytes, step + !rank));
        free(out);
        if (rank == 0 && step % 21 == 20)
            printf("round\n");
        is_over = is_there("end");
        MPI_Bcast(&is_over, 1, MPI_INT, 0, WORLD);
    }
    free(in);
}

/* Rank 1 accepts more than the sockets can hold, and then says so, to be stopped. */
static void fill(void)
{
    enum { BYTES = 48 << 20 };
    unsigned char *data = rank == 0 ? patterned(BYTES, 1) : calloc(BYTES, 1);
    MPI_Request request;
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Isend(data, BYTES, MPI_BYTE, 1, 0, WORLD, &request);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 1, WORLD);
        await("go");
    } else {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(data, BYTES, MPI_BYTE, 0, 0, WORLD, &request);
        printf("accepted\n");
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(has_pattern(data, BYTES, 1));
    free(data);
}

/* The end of a burst must arrive while its sender is outside MPI. */
static void burst(void)
{
    for (int round = 0; round < 20; round++) {
        char name[16];
        snprintf(name, sizeof name, "got%d", round);
        MPI_Barrier(WORLD);
        for (int i = 0, got; i < 2 + round; i++) {
            if (rank == 0)
                MPI_Send(&i, 1, MPI_INT, 1, 0, WORLD);
            else
                CHECK(MPI_Recv(&got, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS && got == i);
        }
        if (rank == 0)
            await(name);
        else
            fclose(fopen(name, "w"));
    }
}

/* So must a message that only looks like the start of one more burst, after the helper thread has gone off duty. */
static void lone(void)
{
    for (int round = 0; round < 20; round++) {
        MPI_Barrier(WORLD);
        for (int i = 0; i < 64; i++) {
            if (rank == 0)
                MPI_Send(NULL, 0, MPI_BYTE, 1, 0, WORLD);
            else
                MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        }
    }
    if (rank == 0) {
        usleep(500000);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, WORLD);
        await("got");
    } else {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        fclose(fopen("got", "w"));
    }
}

/* Ranks 0 and 1 talk, and the others do not. */
static void pair(void)
{
    if (rank < 2)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, !rank, 0, NULL, 0, MPI_BYTE, !rank, 0, WORLD, MPI_STATUS_IGNORE);
    printf("ready\n");
    await("end");
}

/* Rank 0 waits for the last rank, which has never talked to it. A file in the folder says how. */
static void late(void)
{
    MPI_Comm_size(WORLD, &ranks);
    printf("ready\n");
    await(rank == 0 ? "go" : "end");
    int source = is_there("any") ? MPI_ANY_SOURCE : ranks - 1;
    for (int is_found = false; rank == 0 && is_there("poll") && !is_found; usleep(1000))
        MPI_Iprobe(source, 0, WORLD, &is_found, MPI_STATUS_IGNORE);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, source, 0, WORLD, MPI_STATUS_IGNORE);
    else if (rank == ranks - 1)
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
}

/* The same after they have talked. */
static void idle(void)
{
    MPI_Barrier(WORLD);
    late();
}

/* Each rank waits for the next, and the last computes. */
static void queue(void)
{
    MPI_Comm_size(WORLD, &ranks);
    if (rank == ranks - 1)
        await("end");
    else
        MPI_Recv(NULL, 0, MPI_BYTE, rank + 1, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_BYTE, rank > 0 ? rank - 1 : MPI_PROC_NULL, 1, WORLD);
}

/* Rank 1 turns into another program, which listens at the same port and says nothing, or else refuses. */
static void replace_listener(bool accepts)
{
    for (int fd = 0; rank == 1 && fd < 1024; fd++) {
        struct sockaddr_storage address = {0};
        socklen_t length = sizeof address;
        int listens = false;
        getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        if (!listens || getsockname(fd, (struct sockaddr *)&address, &length) != 0 || address.ss_family == AF_UNIX)
            continue;
        CHECK(dup2(socket(address.ss_family, SOCK_STREAM, 0), fd) == fd);
        CHECK(bind(fd, (struct sockaddr *)&address, length) == 0 && (!accepts || listen(fd, 8) == 0));
        for (printf("ready\n");; usleep(1000))
            accept(fd, NULL, NULL);
    }
    late();
}

static void usurped(void)
{
    replace_listener(true);
}

static void ended(void)
{
    replace_listener(false);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"flow", flow}, {"fill", fill},   {"burst", burst},     {"pair", pair},   {"late", late},
                  {"idle", idle}, {"queue", queue}, {"usurped", usurped}, {"ended", ended}, {"lone", lone}};
    CHECK(argc == 3 && chdir(argv[2]) == 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    printf("rank %d pid %d\n", rank, getpid());
    for (int i = 0; i < LENGTH(scenes); i++)
        if (strcmp(scenes[i].name, argv[1]) == 0)
            scenes[i].run();
    return MPI_Finalize();
}
