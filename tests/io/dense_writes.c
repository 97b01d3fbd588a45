// Small pieces, written independently over more than one mapping. The gaps and the file's length are left alone.
// run: 2
#include "io/files.h"

enum { PIECE = 64, PERIOD = 3 * PIECE, PIECES = 50000, OLD_BYTES = 1 << 20 };

/* A period has a piece of each rank, and then a gap. */
static unsigned char expected_at(int offset)
{
    int owner = offset % PERIOD / PIECE;
    if (owner < ranks)
        return pattern_byte(offset / PERIOD * PIECE + offset % PIECE, owner);
    return offset < OLD_BYTES ? pattern_byte(offset, 7) : 0;
}

static void test_only_the_pieces_are_written(void)
{
    enum { BYTES = PIECES * PERIOD - PIECE };
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Datatype piece, filetype;
    unsigned char *own = patterned((size_t)PIECES * PIECE, rank), *all = patterned(BYTES, 7);
    OK(MPI_File_write_at_all(file, 0, all, rank == 0 ? OLD_BYTES : 0, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_Type_contiguous(PIECE, MPI_BYTE, &piece);
    MPI_Type_create_resized(piece, 0, PERIOD, &filetype);
    MPI_Type_commit(&filetype);
    OK(MPI_File_set_view(file, (MPI_Offset)rank * PIECE, MPI_BYTE, filetype, "native", MPI_INFO_NULL));
    MPI_Barrier(WORLD);
    OK(MPI_File_write(file, own, PIECES * PIECE, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_Barrier(WORLD);
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    CHECK_EQUAL(size_of(file), BYTES);
    OK(MPI_File_read(file, all, BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    for (int offset = 0; offset < BYTES; offset++)
        CHECK_EQUAL(all[offset], expected_at(offset));
    OK(MPI_File_close(&file));
    MPI_Type_free(&piece);
    MPI_Type_free(&filetype);
    free(own);
    free(all);
}

TEST_MAIN(test_only_the_pieces_are_written)
