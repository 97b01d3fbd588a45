/* traffic SCENE FOLDER: traffic for the Python tests to disturb. They steer it by making files in the folder. */
#include "check.h"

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

/* Ranks 0 and 1 talk, and the others do not. */
static void pair(void)
{
    if (rank < 2)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, !rank, 0, NULL, 0, MPI_BYTE, !rank, 0, WORLD, MPI_STATUS_IGNORE);
    printf("ready\n");
    await("end");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"flow", flow}, {"fill", fill}, {"burst", burst}, {"pair", pair}};
    CHECK(argc == 3 && chdir(argv[2]) == 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    printf("rank %d pid %d\n", rank, getpid());
    for (int i = 0; i < LENGTH(scenes); i++)
        if (strcmp(scenes[i].name, argv[1]) == 0)
            scenes[i].run();
    return MPI_Finalize();
}
