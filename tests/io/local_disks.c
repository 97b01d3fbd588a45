// One name leads each host to a file of its own. A host's disk is a directory that its ranks work in.
// run: 4 FERRY_RANKS_PER_HOST=2 FERRY_INTERFACES=lo
// run: 2 FERRY_RANKS_PER_HOST=1 FERRY_INTERFACES=lo
#include "io/files.h"

static void change_and_delete(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    OK(MPI_File_preallocate(file, 5000));
    CHECK_EQUAL(size_of(file), 5000);
    OK(MPI_File_set_size(file, 100));
    CHECK_EQUAL(size_of(file), 100);
    OK(MPI_File_close(&file));
    CHECK(access(path, F_OK) < 0);
}

static void test_own_disks(void)
{
    MPI_Comm host;
    int place;
    char disk[] = "io-host-XXXXXX";
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &place);
    CHECK(place > 0 || mkdtemp(disk));
    MPI_Bcast(disk, sizeof disk, MPI_CHAR, 0, host);
    CHECK(chdir(disk) == 0);
    change_and_delete();
    CHECK(chdir("..") == 0);
    MPI_Barrier(host);
    CHECK(place > 0 || rmdir(disk) == 0);
    MPI_Comm_free(&host);
}

TEST_MAIN(change_and_delete, test_own_disks)
