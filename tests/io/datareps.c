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

/* Sizes on both sides of what is read within the call. */
static void test_freed_reads(void)
{
    enum { COUNT = 50000 };
    static int values[COUNT], found[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i % 30000 + rank + 1;
    for (int way = 0; way < 8; way++) {
        MPI_File file = open_scratch(MPI_INFO_NULL);
        MPI_Request request;
        int count = way & 1 ? COUNT : 4;
        MPI_Offset offset = (MPI_Offset)rank * count;
        OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, way & 2 ? "shorts" : "external32", MPI_INFO_NULL));
        OK(MPI_File_write_at(file, offset, values, count, MPI_INT, MPI_STATUS_IGNORE));
        memset(found, 0, sizeof found);
        OK((way & 4 ? MPI_File_iread_at_all : MPI_File_iread_at)(file, offset, found, count, MPI_INT, &request));
        OK(MPI_Request_free(&request));
        OK(MPI_File_close(&file));
        CHECK(memcmp(values, found, count * sizeof(int)) == 0);
    }
}

/* A record has 13 bytes in the file, so windows end inside records and inside scalars. */
static void test_many_windows(void)
{
    enum { COUNT = 100000, RECORD_BYTES = 13 };
    static struct record {
        char tag;
        long number;
        double value;
    } records[COUNT], found[COUNT + 1];
    static char packed[COUNT * RECORD_BYTES], stored[sizeof packed];
    MPI_Datatype type;
    MPI_Status status;
    MPI_Request request;
    MPI_Type_create_struct(3, (int[]){1, 1, 1},
                           (MPI_Aint[]){0, offsetof(struct record, number), offsetof(struct record, value)},
                           (MPI_Datatype[]){MPI_CHAR, MPI_LONG, MPI_DOUBLE}, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i < COUNT; i++)
        records[i] = (struct record){(char)i, rank - i, i / 3.0};
    MPI_Pack_external("external32", records, COUNT, type, packed, sizeof packed, &(MPI_Aint){0});
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Offset start = rank * (MPI_Offset)sizeof packed;
    OK(MPI_File_set_view(file, start, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
    OK(MPI_File_write_all(file, records, COUNT, type, &status));
    CHECK_EQUAL(count_of(&status, type), COUNT);
    CHECK(read_directly(stored, sizeof stored, start) == sizeof stored && memcmp(packed, stored, sizeof stored) == 0);

    /* The file now ends inside a scalar of the last rank's extra record. */
    OK(MPI_File_set_size(file, ranks * (MPI_Offset)sizeof packed + 3));
    OK(MPI_File_iread_at(file, 0, found, COUNT + 1, type, &request));
    OK(MPI_Wait(&request, &status));
    int scalars;
    MPI_Get_elements(&status, type, &scalars);
    CHECK_EQUAL(scalars, 3 * COUNT + (rank == ranks - 1 ? 1 : 3));
    for (int i = 0; i < COUNT; i++)
        CHECK(found[i].tag == (char)i && found[i].number == rank - i && found[i].value == records[i].value);
    OK(MPI_File_close(&file));
    MPI_Type_free(&type);
}

TEST_MAIN(test_external32, test_registered, test_freed_reads, test_many_windows)
