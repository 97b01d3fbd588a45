// A full disk, a short write and a denied permission. The disk is a small tmpfs in each rank's own mount namespace.
// run: 3
#include "io/files.h"

#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { COUNT = 1 << 16, SKIPPED = 77 };

static int64_t values[COUNT];

/* Every way of writing must fail, and the collective ones on all ranks. */
static void check_writes_fail(MPI_File file, bool is_failing_here, int error, const char *words)
{
    MPI_Request request;
    MPI_Status status;
    if (is_failing_here) {
        CHECK_ERROR(MPI_File_write_at(file, 0, values, COUNT, MPI_INT64_T, &status), error, words);
        CHECK(count_of(&status, MPI_BYTE) > 0 && count_of(&status, MPI_BYTE) < (int)sizeof values);
        OK(MPI_File_iwrite_at(file, 0, values, COUNT, MPI_INT64_T, &request));
        CHECK_ERROR(MPI_Wait(&request, &status), error, words);
    }
    CHECK_ERROR(MPI_File_write_at_all(file, 0, values, COUNT, MPI_INT64_T, &status), error, words);
    interleave(file, MPI_INT64_T, "native");
    CHECK_ERROR(MPI_File_write_at_all(file, 0, values, COUNT, MPI_INT64_T, &status), error, words);
    CHECK_EQUAL(count_of(&status, MPI_BYTE), 0);
    OK(MPI_File_iwrite_at_all(file, 0, values, COUNT, MPI_INT64_T, &request));
    CHECK_ERROR(MPI_Wait(&request, &status), error, words);
    if (is_failing_here)
        CHECK_ERROR(MPI_File_write_at(file, 0, values, COUNT, MPI_INT64_T, &status), error, words);
}

static void test_short_write(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    if (rank == 1)
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, before.rlim_max}) == 0);
    check_writes_fail(file, rank == 1, MPI_ERR_IO, "File too large");
    setrlimit(RLIMIT_FSIZE, &before);
    OK(MPI_File_close(&file));
}

static void test_denied_permission(void)
{
    MPI_File file, first = open_scratch(MPI_INFO_NULL);
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct before[2], none[2];
    CHECK(chmod(path, 0) == 0 && syscall(SYS_capget, &header, before) == 0);
    memcpy(none, before, sizeof none);
    none[0].effective &= ~(1U << CAP_DAC_OVERRIDE);
    CHECK(syscall(SYS_capset, &header, none) == 0);
    CHECK_ERROR(MPI_File_open(WORLD, path, MPI_MODE_RDWR, MPI_INFO_NULL, &file), MPI_ERR_ACCESS, "Permission denied");
    CHECK(syscall(SYS_capset, &header, before) == 0);
    OK(MPI_File_close(&first));
}

/* Only rank 0's disk is too small. Returns false where mounting is not allowed. */
static bool test_full_disk(bool has_namespace)
{
    char folder[] = "io-disk-XXXXXX", name[64];
    CHECK(mkdtemp(folder));
    int is_mounted = has_namespace && mount("tmpfs", folder, "tmpfs", 0, rank == 0 ? "size=128k" : "size=16m") == 0,
        all;
    MPI_Allreduce(&is_mounted, &all, 1, MPI_INT, MPI_LAND, WORLD);
    if (all) {
        MPI_File file;
        snprintf(name, sizeof name, "%s/data", folder);
        OK(MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
        CHECK_ERROR(MPI_File_preallocate(file, 1 << 20), MPI_ERR_NO_SPACE, "/data\": No space left");
        check_writes_fail(file, rank == 0, MPI_ERR_NO_SPACE, "/data\": No space left");
        OK(MPI_File_close(&file));
    }
    CHECK((!is_mounted || umount2(folder, MNT_DETACH) == 0) && rmdir(folder) == 0);
    return all;
}

int main(void)
{
    bool has_namespace = unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    test_short_write();
    test_denied_permission();
    bool is_complete = test_full_disk(has_namespace);
    MPI_Finalize();
    return is_complete ? 0 : SKIPPED;
}
