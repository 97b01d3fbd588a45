// Wrong arguments, and files that cannot be opened.
// run: 3
#include "io/files.h"

static int open_with(const char *name, int amode)
{
    MPI_File file;
    return MPI_File_open(WORLD, name, amode, MPI_INFO_NULL, &file);
}

static void test_opening(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    char long_name[3000] = {0};
    memset(long_name, 'x', sizeof long_name - 1);
    CHECK_ERROR(open_with("no/such", MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE, "\"no/such\": No such file");
    CHECK_ERROR(open_with(rank == 2 ? "no/such" : path, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE, "no/such");
    CHECK_ERROR(open_with(path, SCRATCH | MPI_MODE_EXCL), MPI_ERR_FILE_EXISTS, path);
    CHECK_ERROR(open_with(".", MPI_MODE_RDONLY), MPI_ERR_BAD_FILE, "Is a directory");
    CHECK_ERROR(open_with(long_name, SCRATCH), MPI_ERR_BAD_FILE, "too long");
    CHECK_ERROR(open_with(path, MPI_MODE_RDONLY | MPI_MODE_CREATE), MPI_ERR_AMODE, "MPI_MODE_CREATE");
    CHECK_ERROR(open_with(path, MPI_MODE_APPEND), MPI_ERR_AMODE, "exactly one");
    CHECK_ERROR(open_with(path, rank ? MPI_MODE_RDONLY : MPI_MODE_RDWR), MPI_ERR_NOT_SAME, "amode");
    CHECK_ERROR(MPI_File_delete("no/such", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE, "no/such");
    OK(MPI_File_close(&file));
}

static void test_modes(void)
{
    MPI_File file, first = open_scratch(MPI_INFO_NULL);
    char name[80];
    snprintf(name, sizeof name, "ufs:%s", path);
    OK(MPI_File_open(WORLD, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    CHECK_ERROR(MPI_File_write_all(file, name, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY, path);
    CHECK_ERROR(MPI_File_set_size(file, 1), MPI_ERR_READ_ONLY, path);
    OK(MPI_File_close(&file));
    OK(MPI_File_open(WORLD, path, MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    CHECK_ERROR(MPI_File_read(file, name, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ACCESS, "MPI_MODE_WRONLY");
    OK(MPI_File_close(&file));
    OK(MPI_File_close(&first));
}

static void test_arguments(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Status status;
    MPI_Request request;
    int values[4] = {0};
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "roman", MPI_INFO_NULL), MPI_ERR_UNSUPPORTED_DATAREP,
                "roman");
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), MPI_ERR_TYPE, "whole number");
    CHECK_ERROR(MPI_File_set_view(file, rank == 1 ? -5 : 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG,
                "disp is -5");
    CHECK_ERROR(MPI_File_set_size(file, rank), MPI_ERR_NOT_SAME, "size");
    CHECK_ERROR(MPI_File_set_atomicity(file, rank), MPI_ERR_NOT_SAME, "flag");
    CHECK_ERROR(MPI_File_seek(file, -1, MPI_SEEK_CUR), MPI_ERR_ARG, "outside the view");
    CHECK_ERROR(MPI_File_seek_shared(file, 0, 12345), MPI_ERR_ARG, "whence");
    interleave(file, MPI_INT, "native");
    CHECK_ERROR(MPI_File_write(file, values, 3, MPI_BYTE, &status), MPI_ERR_TYPE, "whole number");
    CHECK_ERROR(MPI_File_write_at(file, INT64_MAX / 5, values, 1, MPI_INT, &status), MPI_ERR_ARG, "largest offset");
    CHECK_ERROR(MPI_File_write_at_all(file, 1 - rank, values, 4, MPI_INT, &status), MPI_ERR_ARG, "offset is -1");
    OK(MPI_File_iread_at_all(file, 1 - rank, values, 4, MPI_INT, &request));
    CHECK_ERROR(MPI_Wait(&request, &status), MPI_ERR_ARG, "offset is -1");
    CHECK_ERROR(MPI_File_read_all_end(file, values, &status), MPI_ERR_IO, "no split collective read");
    OK(MPI_File_write_all_begin(file, values, 4, MPI_INT));
    CHECK_ERROR(MPI_File_write_all_begin(file, values, 4, MPI_INT), MPI_ERR_IO, "must end first");
    OK(MPI_File_write_all_end(file, values, &status));
    OK(MPI_File_close(&file));
}

/* Two blocks of two characters. */
static int set_blocks(MPI_File file, int first, int second)
{
    MPI_Datatype filetype;
    MPI_Type_create_indexed_block(2, 2, (int[]){first, second}, MPI_CHAR, &filetype);
    MPI_Type_commit(&filetype);
    int error = MPI_File_set_view(file, 0, MPI_CHAR, filetype, "native", MPI_INFO_NULL);
    MPI_Type_free(&filetype);
    return error;
}

static void test_filetypes(void)
{
    MPI_File reader, file = open_scratch(MPI_INFO_NULL);
    char text[4];
    OK(MPI_File_write_at_all(file, 0, "abc", 3, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_ERROR(set_blocks(file, -1, 4), MPI_ERR_IO, "negative");
    CHECK_ERROR(set_blocks(file, 4, 0), MPI_ERR_IO, "decrease");
    CHECK_ERROR(set_blocks(file, 0, 1), MPI_ERR_IO, "overlaps");
    OK(MPI_File_open(WORLD, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &reader));
    OK(set_blocks(reader, 0, 1));
    OK(MPI_File_read_all(reader, text, 4, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK(memcmp(text, "abbc", 4) == 0);
    OK(MPI_File_close(&reader));
    OK(MPI_File_close(&file));
}

static int handled;

static void note_error(MPI_File *file, int *error, ...)
{
    (void)file;
    handled = *error;
    *error = MPI_ERR_OTHER;
}

/* MPI_COMM_WORLD's handler would end the job. */
static void test_requests_use_the_handler_of_the_file(void)
{
    MPI_Errhandler handler;
    MPI_Request request;
    MPI_File_create_errhandler(note_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);
    OK(MPI_File_iwrite_at_all(file, -1, "x", 1, MPI_CHAR, &request));
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_OTHER);
    CHECK_EQUAL(handled, MPI_ERR_ARG);
    OK(MPI_File_close(&file));
}

static int write_in_background(MPI_File file)
{
    MPI_Request request;
    int error = MPI_File_iwrite_at_all(file, rank, "x", 1, MPI_CHAR, &request);
    return error ? error : MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void test_handle_outlives_failed_close(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    OK(write_in_background(file));
    CHECK(rank > 0 || (unlink(path) == 0 && mkdir(path, 0700) == 0));
    CHECK_ERROR(MPI_File_close(&file), MPI_ERR_BAD_FILE, "cannot delete");
    CHECK(rank > 0 || rmdir(path) == 0);
    CHECK_ERROR(write_in_background(file), MPI_ERR_FILE, "has been closed");
    OK(MPI_File_close(&file));
}

TEST_MAIN(test_opening, test_modes, test_arguments, test_filetypes, test_requests_use_the_handler_of_the_file,
          test_handle_outlives_failed_close)
