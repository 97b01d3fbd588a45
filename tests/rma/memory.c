// MPI_Alloc_mem.
// run: 2
#include "check.h"

#include <sys/resource.h>
#include <sys/wait.h>

static void blocks_never_overlap(void)
{
    enum { COUNT = 2000 };
    static unsigned char *blocks[COUNT];
    static size_t sizes[COUNT];
    uint64_t seed = 1;
    for (int step = 0; step < 5 * COUNT; step++) {
        int i = step < 4 * COUNT ? (int)random_below(&seed, COUNT) : step % COUNT;
        CHECK(has_pattern(blocks[i], sizes[i], i));
        MPI_Free_mem(blocks[i]);
        if (step >= 4 * COUNT)
            continue;
        sizes[i] = random_below(&seed, 1 << random_below(&seed, 15));
        MPI_Alloc_mem((MPI_Aint)sizes[i], MPI_INFO_NULL, &blocks[i]);
        for (size_t at = 0; at < sizes[i]; at++)
            blocks[i][at] = pattern_byte(at, i);
    }
}

static void alignment_and_refusals(void)
{
    MPI_Info info;
    char *block;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "2097152");
    MPI_Alloc_mem(1, info, &block);
    MPI_Info_free(&info);
    CHECK((uintptr_t)block % 2097152 == 0);
    CHECK_ERROR(MPI_Free_mem(block + 64), MPI_ERR_BASE, "not from MPI_Alloc_mem");
    CHECK_EQUAL(MPI_Free_mem(block), MPI_SUCCESS);
    CHECK_ERROR(MPI_Free_mem(block), MPI_ERR_BASE, "freed before");
    CHECK_ERROR(MPI_Alloc_mem((MPI_Aint)1 << 45, MPI_INFO_NULL, &block), MPI_ERR_NO_MEM, "not that much");
}

static void child_writes_its_own_copy(void)
{
    char *block;
    int status;
    MPI_Alloc_mem(1, MPI_INFO_NULL, &block);
    *block = 7;
    pid_t child = fork();
    if (child == 0)
        _exit((*block)++);
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7 && *block == 7);
    MPI_Free_mem(block);
}

/* A file that may not grow leaves private memory, which serves a window too. */
static void works_under_a_file_size_limit(void)
{
    struct rlimit before;
    MPI_Win win;
    int *memory;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, before.rlim_max});
    MPI_Win_allocate(8 << 20, 1, MPI_INFO_NULL, WORLD, &memory, &win);
    setrlimit(RLIMIT_FSIZE, &before);
    MPI_Win_fence(0, win);
    MPI_Put(&(int){rank + 5}, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*memory, 6 - rank);
    MPI_Win_free(&win);
}

static int lowest_free_descriptor(void)
{
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

static void windows_take_no_descriptors(void)
{
    static MPI_Win wins[300];
    char *memory;
    int before = lowest_free_descriptor();
    for (int i = 0; i < LENGTH(wins); i++)
        MPI_Win_allocate(1 << i % 16, 1, MPI_INFO_NULL, WORLD, &memory, &wins[i]);
    CHECK(lowest_free_descriptor() < before + 10); /* A link may still be connecting its other paths. */
    for (int i = 0; i < LENGTH(wins); i++)
        MPI_Win_free(&wins[i]);
}

TEST_MAIN(blocks_never_overlap, alignment_and_refusals, child_writes_its_own_copy, works_under_a_file_size_limit,
          windows_take_no_descriptors)
