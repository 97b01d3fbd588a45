// external32, and representations of the user's own.
// run: 3
#include "io/files.h"

/* A long has four bytes in external32, so the view shrinks with it. */
static void test_external32(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Status status;
    MPI_Request request;
    MPI_Aint extent;
    long values[3] = {0x01020300 + rank, -2, 3}, found[5] = {0};
    unsigned char bytes[4];
    interleave(file, MPI_LONG, "external32");
    OK(MPI_File_get_type_extent(file, MPI_LONG, &extent));
    CHECK_EQUAL(extent, 4);
    OK(MPI_File_write_all(file, values, 3, MPI_LONG, &status));
    CHECK_EQUAL(count_of(&status, MPI_LONG), 3);
    CHECK_EQUAL(size_of(file), 12 * ranks);
    CHECK(read_directly(bytes, 4, 4 * rank) == 4 && memcmp(bytes, (unsigned char[]){1, 2, 3, rank}, 4) == 0);
    OK(MPI_File_iread_at(file, 0, found, 5, MPI_LONG, &request));
    OK(MPI_Wait(&request, &status));
    CHECK(count_of(&status, MPI_LONG) == 3 && memcmp(values, found, sizeof values) == 0 && found[3] == 0);
    OK(MPI_File_close(&file));
}

static int short_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)state;
    *extent = sizeof(short);
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int narrow(void *buffer, MPI_Datatype type, int count, void *encoded, MPI_Offset position, void *state)
{
    CHECK(type == MPI_INT && state == &rank);
    for (int i = 0; i < count; i++) {
        int value = ((int *)buffer)[position + i];
        if (value != (short)value)
            return MPI_ERR_OTHER;
        ((short *)encoded)[i] = (short)value;
    }
    return MPI_SUCCESS;
}

static int widen(void *buffer, MPI_Datatype type, int count, void *encoded, MPI_Offset position, void *state)
{
    CHECK(type == MPI_INT && state == &rank);
    for (int i = 0; i < count; i++)
        ((int *)buffer)[position + i] = ((short *)encoded)[i];
    return MPI_SUCCESS;
}

static void test_registered(void)
{
    OK(MPI_Register_datarep("shorts", widen, narrow, short_extent, &rank));
    CHECK_ERROR(MPI_Register_datarep("shorts", widen, narrow, short_extent, NULL), MPI_ERR_DUP_DATAREP, "shorts");
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Status status;
    int values[4] = {rank, -1, 2, 3}, found[6];
    short stored;
    interleave(file, MPI_INT, "shorts");
    OK(MPI_File_write_at_all(file, 0, values, 4, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQUAL(size_of(file), 8 * ranks);
    CHECK(read_directly(&stored, 2, 2 * rank) == 2 && stored == rank);
    OK(MPI_File_read_all(file, found, 6, MPI_INT, &status));
    CHECK(count_of(&status, MPI_INT) == 4 && memcmp(values, found, sizeof values) == 0);

    values[0] = rank == 1 ? 1 << 20 : 0;
    CHECK_ERROR(MPI_File_write_at_all(file, 0, values, 4, MPI_INT, &status), MPI_ERR_CONVERSION, "conversion function");
    CHECK_ERROR(MPI_File_write(file, values, 1, MPI_FLOAT, &status), MPI_ERR_CONVERSION, "MPI_FLOAT");
    OK(MPI_File_close(&file));
}

TEST_MAIN(test_external32, test_registered)
