/* Times file access. It uses standard MPI only, so it builds with any library.
 *
 * Usage: files PATH [MIB [REPEATS [CASE]]]
 * Each line gives the median rates, in MB/s for the whole job, of writing a new file and of reading it back from the
 * page cache. Setting the view is timed too. Everything that is read is checked. */
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_REPEATS = 99 };
enum method { POSIX, INDEPENDENT, COLLECTIVE };

static int rank, ranks, repeats;
static const char *path, *only;
static int64_t *written, *read_back;

struct pattern {
    MPI_Offset displacement;
    MPI_Datatype filetype;
    int count;
};

static void require(int condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "files: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void move(enum method method, int writes, struct pattern pattern, MPI_File file, int fd)
{
    ssize_t bytes = pattern.count * (ssize_t)sizeof *written;
    if (method == POSIX) {
        ssize_t moved = writes ? pwrite(fd, written, bytes, pattern.displacement)
                               : pread(fd, read_back, bytes, pattern.displacement);
        require(moved == bytes, "a transfer was cut short");
        return;
    }
    MPI_File_set_view(file, pattern.displacement, MPI_INT64_T, pattern.filetype, "native", MPI_INFO_NULL);
    if (writes)
        (method == COLLECTIVE ? MPI_File_write_all : MPI_File_write)(file, written, pattern.count, MPI_INT64_T,
                                                                     MPI_STATUS_IGNORE);
    else
        (method == COLLECTIVE ? MPI_File_read_all : MPI_File_read)(file, read_back, pattern.count, MPI_INT64_T,
                                                                   MPI_STATUS_IGNORE);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, enum method method, struct pattern pattern)
{
    double seconds[2][MOST_REPEATS];
    size_t bytes = pattern.count * sizeof *written;
    if (!strstr(name, only))
        return;
    for (int repeat = 0; repeat < repeats; repeat++) {
        MPI_File file;
        MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                      MPI_INFO_NULL, &file);
        int fd = open(path, O_RDWR);
        memset(read_back, 0, bytes);
        for (int writes = 1; writes >= 0; writes--) {
            MPI_Barrier(MPI_COMM_WORLD);
            double start = MPI_Wtime();
            move(method, writes, pattern, file, fd);
            MPI_Barrier(MPI_COMM_WORLD);
            seconds[writes][repeat] = MPI_Wtime() - start;
        }
        require(memcmp(written, read_back, bytes) == 0, "what was read is not what was written");
        close(fd);
        MPI_File_close(&file);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    qsort(seconds[0], repeats, sizeof(double), compare);
    qsort(seconds[1], repeats, sizeof(double), compare);
    double megabytes = (double)bytes * ranks / 1e6;
    if (rank == 0)
        printf("%-24s write %7.0f  read %7.0f\n", name, megabytes / seconds[1][repeats / 2],
               megabytes / seconds[0][repeats / 2]);
}

/* A cube, cut along the fastest dimension first. */
static void measure_blocks(int count)
{
    int grid[3] = {0}, sizes[3], block[3], starts[3], side = 1;
    MPI_Dims_create(ranks, 3, grid);
    while ((int64_t)(side + 1) * (side + 1) * (side + 1) <= (int64_t)count * ranks)
        side++;
    for (int i = 0, rest = rank; i < 3; rest /= grid[i++]) {
        block[i] = side / grid[i];
        sizes[i] = block[i] * grid[i];
        starts[i] = rest % grid[i] * block[i];
    }
    struct pattern pattern = {.count = block[0] * block[1] * block[2]};
    MPI_Type_create_subarray(3, sizes, block, starts, MPI_ORDER_FORTRAN, MPI_INT64_T, &pattern.filetype);
    MPI_Type_commit(&pattern.filetype);
    measure("3-D blocks", COLLECTIVE, pattern);
    MPI_Type_free(&pattern.filetype);
}

static void measure_interleaved(const char *name, enum method method, int count, int length)
{
    struct pattern pattern = {(MPI_Offset)rank * length * (int)sizeof *written, .count = count / length * length};
    MPI_Datatype piece;
    MPI_Type_contiguous(length, MPI_INT64_T, &piece);
    MPI_Type_create_resized(piece, 0, (MPI_Aint)ranks * length * (int)sizeof *written, &pattern.filetype);
    MPI_Type_commit(&pattern.filetype);
    measure(name, method, pattern);
    MPI_Type_free(&pattern.filetype);
    MPI_Type_free(&piece);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    long mebibytes = argc > 2 ? strtol(argv[2], NULL, 10) : 128;
    repeats = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 5;
    require(argc > 1 && mebibytes > 0 && mebibytes < 2048 && repeats > 0 && repeats <= MOST_REPEATS,
            "usage: files PATH [MIB (1 to 2047) [REPEATS (1 to 99) [CASE]]]");
    path = argv[1];
    only = argc > 4 ? argv[4] : "";
    int count = (int)((mebibytes << 20) / ranks / sizeof *written);
    written = malloc(count * sizeof *written);
    read_back = malloc(count * sizeof *written);
    require(written && read_back, "out of memory");
    for (int i = 0; i < count; i++)
        written[i] = (int64_t)i * ranks + rank;

    struct pattern contiguous = {(MPI_Offset)rank * count * (int)sizeof *written, MPI_INT64_T, count};
    measure("contiguous, POSIX", POSIX, contiguous);
    measure("contiguous, independent", INDEPENDENT, contiguous);
    measure("contiguous, collective", COLLECTIVE, contiguous);
    measure_blocks(count);
    measure_interleaved("interleaved, 8 B", COLLECTIVE, count, 1);
    measure_interleaved("interleaved, 4 KiB", COLLECTIVE, count, 512);
    measure_interleaved("interleaved, 64 KiB", COLLECTIVE, count, 8192);
    measure_interleaved("independent, 64 B", INDEPENDENT, count / 8, 8);
    free(written);
    free(read_back);
    return MPI_Finalize();
}
