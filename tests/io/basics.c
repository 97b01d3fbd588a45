// Modes, sizes, pointers, hints and atomicity.
// run: 1
// run: 3
#include "io/files.h"

static MPI_Offset position(int (*get)(MPI_File, MPI_Offset *), MPI_File file)
{
    MPI_Offset offset;
    OK(get(file, &offset));
    return offset;
}

static void test_sizes(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    char text[8];
    OK(MPI_File_write_at_all(file, 0, "abcd", 4, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_preallocate(file, 10000));
    OK(MPI_File_preallocate(file, 10));
    CHECK_EQUAL(size_of(file), 10000);
    OK(MPI_File_set_size(file, 3));
    OK(MPI_File_sync(file));
    CHECK(read_directly(text, sizeof text, 0) == 3 && memcmp(text, "abc", 3) == 0);
    char name[MPI_MAX_INFO_VAL], absolute[4096];
    MPI_Info info;
    int flag;
    OK(MPI_File_get_info(file, &info));
    MPI_Info_get_string(info, "filename", &(int){sizeof name}, name, &flag);
    MPI_Info_free(&info);
    CHECK(flag && name[0] != '/' && realpath(name, absolute) && chdir("..") == 0);
    OK(MPI_File_close(&file));
    CHECK(file == MPI_FILE_NULL && access(absolute, F_OK) != 0);
    *strrchr(absolute, '/') = '\0';
    CHECK(chdir(absolute) == 0);
}

static void test_individual_pointer(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Status status;
    MPI_Offset offset;
    int values[10] = {1, 2, 3, 4, 5};
    interleave(file, MPI_INT, "native");
    OK(MPI_File_write_all(file, values, 2, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_write_all(file, values + 2, 3, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQUAL(position(MPI_File_get_position, file), 5);
    OK(MPI_File_get_byte_offset(file, 5, &offset));
    CHECK_EQUAL(offset, (5 * ranks + rank) * sizeof(int));
    OK(MPI_File_seek(file, -1, MPI_SEEK_END));
    OK(MPI_File_seek(file, -2, MPI_SEEK_CUR));
    OK(MPI_File_read(file, values, 10, MPI_INT, &status));
    CHECK(count_of(&status, MPI_INT) == 3 && values[0] == 3 && values[2] == 5 && values[3] == 4);
    CHECK_EQUAL(position(MPI_File_get_position, file), 5);

    MPI_Datatype etype, filetype;
    MPI_Aint extent;
    char datarep[MPI_MAX_DATAREP_STRING];
    OK(MPI_File_get_view(file, &offset, &etype, &filetype, datarep));
    OK(MPI_File_get_type_extent(file, filetype, &extent));
    CHECK(offset == 0 && etype == MPI_INT && extent == ranks * 4 && strcmp(datarep, "native") == 0);
    MPI_Type_free(&filetype);
    OK(MPI_File_close(&file));
}

static void test_shared_pointer(void)
{
    enum { TURNS = 50 };
    MPI_File file = open_scratch(MPI_INFO_NULL);
    int own[8], all[TURNS * 8], tally[8] = {0};
    for (int i = 0; i < LENGTH(own); i++)
        own[i] = rank;
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    for (int turn = 0; turn < TURNS; turn++)
        OK(MPI_File_write_shared(file, own, 1, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_write_ordered(file, own, rank + 1, MPI_INT, MPI_STATUS_IGNORE));
    int ordered = ranks * (ranks + 1) / 2;
    CHECK_EQUAL(position(MPI_File_get_position_shared, file), TURNS * ranks + ordered);
    CHECK_EQUAL(read_directly(all, sizeof all, 0), (TURNS * ranks + ordered) * sizeof(int));
    for (int i = 0; i < TURNS * ranks; i++)
        tally[all[i]]++;
    CHECK_EQUAL(tally[rank], TURNS);

    OK(MPI_File_seek_shared(file, -ordered, MPI_SEEK_END));
    OK(MPI_File_read_ordered_begin(file, all, rank + 1, MPI_INT));
    OK(MPI_File_read_ordered_end(file, all, MPI_STATUS_IGNORE));
    CHECK(memcmp(all, own, (rank + 1) * sizeof(int)) == 0);
    OK(MPI_File_close(&file));
}

static void test_append_in_sequence(void)
{
    MPI_File file, first = open_scratch(MPI_INFO_NULL);
    MPI_Offset displacement;
    MPI_Datatype type;
    char datarep[MPI_MAX_DATAREP_STRING];
    OK(MPI_File_set_size(first, 7));
    OK(MPI_File_open(WORLD, path, MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, &file));
    OK(MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    OK(MPI_File_get_view(file, &displacement, &type, &type, datarep));
    CHECK_EQUAL(displacement, 7 + ranks);
    CHECK_ERROR(MPI_File_seek(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION, "MPI_MODE_SEQUENTIAL");
    OK(MPI_File_close(&file));
    OK(MPI_File_close(&first));
}

/* A terabyte lies between the pieces, which must not take a round for each window. */
static void test_far_offsets(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Datatype filetype;
    int values[4] = {rank, 1, 2, 3}, found[4];
    MPI_Aint stride = (MPI_Aint)1 << 38;
    MPI_Type_create_hvector(4, 1, stride, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);
    OK(MPI_File_set_view(file, rank * 4, MPI_INT, filetype, "native", MPI_INFO_NULL));
    OK(MPI_File_write_all_c(file, values, 4, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, found, 4, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(memcmp(values, found, sizeof found) == 0);
    CHECK_EQUAL(size_of(file), 3 * stride + ranks * 4);
    MPI_Type_free(&filetype);
    OK(MPI_File_close(&file));
}

static void test_atomic_mode(void)
{
    enum { COUNT = 200 };
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Datatype filetype;
    int values[COUNT];
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);
    OK(MPI_File_set_view(file, 0, MPI_INT, filetype, "native", MPI_INFO_NULL));
    OK(MPI_File_set_atomicity(file, 1));
    for (int turn = 0; turn < 100; turn++) {
        for (int i = 0; i < COUNT; i++)
            values[i] = turn * ranks + rank;
        OK(MPI_File_write_at(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        CHECK(memcmp(values, values + 1, sizeof values - sizeof(int)) == 0);
    }
    MPI_Type_free(&filetype);
    OK(MPI_File_close(&file));
}

static void test_hints(void)
{
    MPI_Info info;
    char value[32];
    int flag;
    struct stat status;
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_buffer_size", "12345");
    MPI_Info_set(info, "cb_nodes", "many");
    MPI_Info_set(info, "file_perm", "0600");
    MPI_File file = open_scratch(info);
    MPI_Info_free(&info);
    CHECK(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    OK(MPI_File_get_info(file, &info));
    MPI_Info_get_string(info, "cb_buffer_size", &(int){sizeof value}, value, &flag);
    CHECK(flag && strcmp(value, "12345") == 0);
    MPI_Info_get_string(info, "cb_nodes", &(int){sizeof value}, value, &flag);
    CHECK(flag && strtol(value, NULL, 10) == ranks);
    MPI_Info_free(&info);
    OK(MPI_File_close(&file));
}

/* The data must reach the file while no rank makes an MPI call. */
static void test_progress(void)
{
    enum { COUNT = 1 << 17 };
    static int values[COUNT];
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Request requests[2];
    struct stat status = {0};
    interleave(file, MPI_INT, "native");
    OK(MPI_File_iwrite_all(file, values, COUNT, MPI_INT, &requests[0]));
    OK(MPI_File_iwrite_all(file, values, COUNT, MPI_INT, &requests[1]));
    while (stat(path, &status) == 0 && status.st_size < (off_t)sizeof values * 2 * ranks)
        usleep(1000);
    OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    CHECK_EQUAL(size_of(file), sizeof values * 2 * ranks);
    OK(MPI_File_close(&file));
}

/* Rank 0's collective cannot end before its independent write has. */
static void test_collective_holds_nothing_up(void)
{
    static char data[1 << 18];
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Request collective, independent;
    if (rank > 0)
        MPI_Barrier(WORLD);
    OK(MPI_File_iwrite_at_all(file, rank, data, 1, MPI_CHAR, &collective));
    if (rank == 0) {
        OK(MPI_File_iwrite_at(file, ranks, data, sizeof data, MPI_CHAR, &independent));
        OK(MPI_Wait(&independent, MPI_STATUS_IGNORE));
        MPI_Barrier(WORLD);
    }
    OK(MPI_Wait(&collective, MPI_STATUS_IGNORE));
    CHECK_EQUAL(size_of(file), ranks + sizeof data);
    OK(MPI_File_close(&file));
}

TEST_MAIN(test_sizes, test_individual_pointer, test_shared_pointer, test_append_in_sequence, test_far_offsets,
          test_atomic_mode, test_hints, test_progress, test_collective_holds_nothing_up)
