// run: 1
/* Running out of memory or descriptors is an error that says so, and the job goes on. */
#include "check.h"

#include <sys/resource.h>

static struct rlimit lower(int resource, rlim_t value)
{
    struct rlimit before;
    getrlimit(resource, &before);
    CHECK(setrlimit(resource, &(struct rlimit){value, before.rlim_max}) == 0);
    return before;
}

static void memory(void)
{
#ifndef __SANITIZE_ADDRESS__ /* Its allocator ends the process. */
    enum { MOST = 4000000 };
    static MPI_Request requests[MOST];
    void *block;
    int count = 0, error = MPI_SUCCESS;
    struct rlimit before = lower(RLIMIT_DATA, 100 << 20);
    CHECK_ERROR(MPI_Alloc_mem((MPI_Aint)1 << 60, MPI_INFO_NULL, &block), MPI_ERR_NO_MEM, "memory");
    while (count < MOST && !(error = MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &requests[count])))
        count++;
    CHECK_ERROR(error, MPI_ERR_NO_MEM, "out of memory");
    setrlimit(RLIMIT_DATA, &before);
    for (int i = 0; i < count; i++)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    CHECK_EQUAL(MPI_Waitall(count, requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
#endif
}

static void descriptors(void)
{
    MPI_File file;
    char port[MPI_MAX_PORT_NAME], message[MPI_MAX_ERROR_STRING];
    struct rlimit before = lower(RLIMIT_NOFILE, 3);
    MPI_Error_string(MPI_File_open(WORLD, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), message, &(int){0});
    CHECK(strstr(message, "Too many open files"));
    MPI_Error_string(MPI_Open_port(MPI_INFO_NULL, port), message, &(int){0});
    CHECK(strstr(message, "Too many open files"));
    setrlimit(RLIMIT_NOFILE, &before);
}

static void return_errors(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
}

TEST_MAIN(return_errors, memory, descriptors)
