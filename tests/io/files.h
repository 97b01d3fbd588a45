/* What the tests of files share. */
#pragma once
#include "check.h"

#include <fcntl.h>
#include <sys/stat.h>

#define SCRATCH (MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE)
#define OK(call) CHECK_ERROR(call, MPI_SUCCESS, "")

static char path[64];

/* Collective: sets `path` to a name in the current directory that is this job's alone. */
static inline void choose_path(void)
{
    snprintf(path, sizeof path, "io-%d.tmp", (int)getpid());
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
}

static inline MPI_File open_scratch(MPI_Info info)
{
    MPI_File file;
    choose_path();
    OK(MPI_File_open(WORLD, path, SCRATCH, info, &file));
    return file;
}

/* Gives each rank every so many elements of `etype`, and the file that representation. */
static inline void interleave(MPI_File file, MPI_Datatype etype, const char *datarep)
{
    MPI_Datatype filetype;
    MPI_Type_create_subarray(1, &ranks, (int[]){1}, &rank, MPI_ORDER_C, etype, &filetype);
    MPI_Type_commit(&filetype);
    OK(MPI_File_set_view(file, 0, etype, filetype, datarep, MPI_INFO_NULL));
    MPI_Type_free(&filetype);
}

/* Reads with no help from MPI, and returns how much there was. */
static inline ssize_t read_directly(void *data, size_t bytes, off_t offset)
{
    int fd = open(path, O_RDONLY);
    CHECK(fd >= 0);
    ssize_t found = pread(fd, data, bytes, offset);
    close(fd);
    return found;
}

static inline MPI_Offset size_of(MPI_File file)
{
    MPI_Offset size;
    OK(MPI_File_get_size(file, &size));
    return size;
}
