// run: 1
/* rounds [COUNT]: threads spawn and disconnect again and again, and nothing is left over. */
#include "dynamic/dynamic.h"

#include <dirent.h>
#include <pthread.h>
#include <sys/wait.h>

enum { THREADS = 2 };

static char *self;
static int round_count;

static int count_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static int count_shared_mappings(void)
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps);
    for (char line[4400]; fgets(line, sizeof line, maps);)
        count += strstr(line, "memfd:") != NULL;
    fclose(maps);
    return count;
}

/* Children end in their own time. */
static void settle(int mappings)
{
    siginfo_t child;
    while (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 || count_shared_mappings() > mappings)
        usleep(1000), MPI_Iprobe(0, 0, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
}

static void swap_data(MPI_Comm other)
{
    enum { BYTES = 40000 };
    unsigned char *data = patterned(BYTES, 1);
    MPI_Sendrecv_replace(data, BYTES, MPI_BYTE, 0, 0, 0, 0, other, MPI_STATUS_IGNORE);
    CHECK(has_pattern(data, BYTES, 1));
    free(data);
    MPI_Comm_disconnect(&other);
}

static void *spawn_rounds(void *comm)
{
    for (int round = 0; round < round_count; round++) {
        MPI_Comm child;
        MPI_Comm_spawn(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, *(MPI_Comm *)comm, &child, MPI_ERRCODES_IGNORE);
        swap_data(child);
    }
    return NULL;
}

static void spawn_from_threads(int rounds_each)
{
    pthread_t threads[THREADS];
    MPI_Comm comms[THREADS];
    int mappings = count_shared_mappings();
    round_count = rounds_each;
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
        pthread_create(&threads[i], NULL, spawn_rounds, &comms[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
    settle(mappings);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    self = argv[0];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        swap_data(parent);
        return MPI_Finalize();
    }
    spawn_from_threads(1);
    int descriptors = count_descriptors();
    spawn_from_threads((argc > 1 ? (int)strtol(argv[1], NULL, 10) : 40) / THREADS);
    /* Some are opened only when they are first needed, and sockets close a moment after their far end. */
    while (count_descriptors() > descriptors + 3)
        usleep(1000), MPI_Iprobe(0, 0, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
