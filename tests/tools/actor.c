/* actor SCENE: behaves in some way that mpiexec must deal with. */
#include "check.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void deny_system_call(int number)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(filter), filter}) == 0);
}

static void pass_large_message(void)
{
    enum { BYTES = 300000 };
    unsigned char *data = patterned(BYTES, rank);
    int previous = (rank + ranks - 1) % ranks;
    MPI_Sendrecv_replace(data, BYTES, MPI_BYTE, (rank + 1) % ranks, 0, previous, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(has_pattern(data, BYTES, previous));
    free(data);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    int *app_number, is_set;
    if (strcmp(scene, "denied") == 0) {
        deny_system_call(SYS_process_vm_readv);
        deny_system_call(SYS_membarrier);
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Comm_get_attr(WORLD, MPI_APPNUM, &app_number, &is_set);
    printf("%d of %d in app %d pid %d\n", rank, ranks, *app_number, getpid());
    pass_large_message();
    MPI_Barrier(WORLD);
    bool is_last = rank == ranks - 1;
    if (is_last && strcmp(scene, "abort") == 0)
        MPI_Abort(WORLD, 42);
    if (is_last && strcmp(scene, "crash") == 0)
        raise(SIGKILL);
    if (is_last && strcmp(scene, "desert") == 0)
        _exit(0);
    if (is_last && strcmp(scene, "misuse") == 0)
        MPI_Send(NULL, 0, MPI_INT, 99, 0, WORLD);
    if (is_last && strcmp(scene, "nest") == 0)
        CHECK_EQUAL(system(argv[0]), 0); /* NOLINT(cert-env33-c) */
    while (strcmp(scene, "linger") == 0)
        pause();
    MPI_Finalize();
    return is_last && strcmp(scene, "fail-late") == 0 ? 9 : 0;
}
