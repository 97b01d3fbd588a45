// run: 2 alone
/* A message of over 4 GiB. The sender's buffer is almost all the zero page. */
#include "check.h"

#include <sys/mman.h>

static void over_four_gib(void)
{
    const MPI_Count bytes = (1LL << 32) + 12345, stride = 1 << 26;
    char *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(data != MAP_FAILED);
    madvise(data, bytes, MADV_HUGEPAGE);
    MPI_Status status;
    MPI_Count count;
    for (MPI_Count at = bytes - 1; rank == 0 && at >= 0; at -= stride)
        data[at] = (char)(1 + at / stride);
    if (rank == 0) {
        MPI_Send_c(data, bytes, MPI_BYTE, 1, 0, WORLD);
    } else {
        MPI_Recv_c(data, bytes, MPI_BYTE, 0, 0, WORLD, &status);
        MPI_Get_count_c(&status, MPI_BYTE, &count);
        CHECK_EQUAL(count, bytes);
        CHECK_EQUAL(count_of(&status, MPI_BYTE), MPI_UNDEFINED);
    }
    for (MPI_Count at = bytes - 1; at >= 0; at -= stride)
        CHECK_EQUAL(data[at], 1 + at / stride);
    munmap(data, bytes);
}

TEST_MAIN(over_four_gib)
