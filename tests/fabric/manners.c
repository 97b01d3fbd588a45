/* What using a fabric must leave alone. It prints whether libfabric was loaded. */
#include "check.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>

enum { BYTES = 3 << 20, ROUNDS = 6 };

static void on_signal(int signal)
{
    _exit(signal);
}

/* New pages at the old address, and a sender's that are read-only. */
static void send_from_remapped_memory(void)
{
    unsigned char *data = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        data = mmap(data, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (data ? MAP_FIXED : 0), -1, 0);
        CHECK(data != MAP_FAILED);
        if (rank == round % 2) {
            for (size_t at = 0; at < BYTES; at++)
                data[at] = pattern_byte(at, round);
            CHECK(mprotect(data, BYTES, PROT_READ) == 0);
            MPI_Send(data, BYTES, MPI_BYTE, !rank, 0, WORLD);
        } else {
            MPI_Recv(data, BYTES, MPI_BYTE, !rank, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(has_pattern(data, BYTES, round));
        }
    }
    munmap(data, BYTES);
}

/* On a loaded machine TCP may connect first, and the checking wrapper would have nothing to count. */
static void await_fabric(void *library)
{
    bool (*has_carried_frames)(void) = dlsym(library, "strict_has_carried_frames");
    for (bool is_up = !has_carried_frames; !is_up;) {
        is_up = has_carried_frames();
        MPI_Allreduce(MPI_IN_PLACE, &is_up, 1, MPI_C_BOOL, MPI_LAND, WORLD);
    }
}

int main(void)
{
    struct sigaction before[NSIG] = {0}, after;
    signal(SIGINT, on_signal);
    signal(SIGBUS, on_signal);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    setenv("FI_MR_CACHE_MONITOR", "memhooks", true);

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    void *library = dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        await_fabric(library);
    send_from_remapped_memory();

    for (int number = 1; number < NSIG; number++)
        CHECK(sigaction(number, NULL, &after) != 0 || after.sa_handler == before[number].sa_handler);
    sigset_t blocked;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGINT));
    const char *monitor = getenv("FI_MR_CACHE_MONITOR");
    CHECK(monitor && strcmp(monitor, "memhooks") == 0 && !getenv("FI_MR_CACHE_MAX_COUNT"));
    if (rank == 0)
        puts(library ? "loaded" : "not loaded");
    return MPI_Finalize();
}
