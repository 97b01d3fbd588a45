/* party ROLE [ARGUMENT]: one of several jobs that the Python tests bring together. */
#include "dynamic/dynamic.h"

#include <signal.h>

static char *self;

/* Prints its port, and serves until a client's rank 0 says that it is the last. */
static void serve(const char *service)
{
    char port[MPI_MAX_PORT_NAME];
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name(service, MPI_INFO_NULL, port);
        printf("%s\n", port);
        fflush(stdout);
    }
    for (int is_last = false; !is_last;) {
        MPI_Comm client;
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &client);
        talk_to_all(client);
        MPI_Bcast(&is_last, 1, MPI_INT, 0, client);
        MPI_Comm_disconnect(&client);
    }
}

static void call(const char *port, const char *ending)
{
    MPI_Comm server;
    int is_last = strcmp(ending, "last") == 0;
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &server);
    talk_to_all(server);
    if (strcmp(ending, "crash") == 0)
        raise(SIGKILL);
    MPI_Bcast(&is_last, 1, MPI_INT, rank == 0 ? MPI_ROOT : MPI_PROC_NULL, server);
    MPI_Comm_disconnect(&server);
}

static void raise_child(char *fate)
{
    MPI_Comm child;
    MPI_Comm_spawn(self, (char *[]){"child", fate, NULL}, 2, MPI_INFO_NULL, 0, WORLD, &child, MPI_ERRCODES_IGNORE);
    if (strcmp(fate, "survived") == 0) {
        MPI_Comm_set_errhandler(child, MPI_ERRORS_RETURN);
        CHECK_ERROR(MPI_Recv(NULL, 0, MPI_INT, 1, 0, child, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED, "another job");
    }
    while (strcmp(fate, "abort") == 0 || strcmp(fate, "linger") == 0)
        pause();
    MPI_Comm_disconnect(&child);
}

static void meet_crowd(void)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    MPI_Comm_size(WORLD, &ranks);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(self, (char *[]){"crowd", "-", NULL}, ranks, MPI_INFO_NULL, 0, WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    talk_to_all(other);
    MPI_Comm_disconnect(&other);
}

static void be_child(const char *fate)
{
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    MPI_Comm_set_errhandler(parent, MPI_ERRORS_RETURN);
    printf("child %d\n", getpid());
    if (strcmp(fate, "abort") == 0)
        MPI_Abort(WORLD, 42);
    if (strcmp(fate, "survived") == 0 && rank == 1)
        raise(SIGKILL);
    while (strcmp(fate, "linger") == 0)
        pause();
    MPI_Comm_disconnect(&parent);
    if (strcmp(fate, "outlive") == 0) {
        usleep(100000);
        puts("still here");
    }
}

int main(int argc, char **argv)
{
    char port[MPI_MAX_PORT_NAME];
    CHECK(argc > 2);
    self = argv[0];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    if (strcmp(argv[1], "serve") == 0)
        serve(argv[2]);
    if (strcmp(argv[1], "call") == 0)
        call(argv[2], argv[3]);
    if (strcmp(argv[1], "look-up") == 0) {
        MPI_Lookup_name(argv[2], MPI_INFO_NULL, port);
        call(port, argv[3]);
    }
    if (strcmp(argv[1], "parent") == 0)
        raise_child(argv[2]);
    if (strcmp(argv[1], "crowd") == 0)
        meet_crowd();
    if (strcmp(argv[1], "child") == 0)
        be_child(argv[2]);
    return MPI_Finalize();
}
