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

/* Makes objects until that fails, frees them, and can then make one again. */
#define EXHAUST(handle_type, make, destroy)                                    \
    do {                                                                       \
        handle_type *handle = handles;                                         \
        int error;                                                             \
        struct rlimit before = lower(RLIMIT_DATA, data_in_use() + (12 << 20)); \
        while (!(error = (make)))                                              \
            CHECK(++handle < (handle_type *)handles + MOST_HANDLES);           \
        CHECK_ERROR(error, MPI_ERR_NO_MEM, "out of memory");                   \
        while (handle != handles)                                              \
            CHECK_EQUAL(destroy(--handle), MPI_SUCCESS);                       \
        setrlimit(RLIMIT_DATA, &before);                                       \
        CHECK_EQUAL(make, MPI_SUCCESS);                                        \
        destroy(handle);                                                       \
    } while (0)

static rlim_t data_in_use(void)
{
    char line[200];
    rlim_t bytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmData:", 7) == 0)
            bytes = strtoul(line + 7, NULL, 10) << 10;
    fclose(status);
    return bytes;
}

static void memory_for_objects(void)
{
    enum { MOST_HANDLES = 4000000 };
    MPI_Group world;
    void *handles = malloc(MOST_HANDLES * sizeof(void *));
    MPI_Comm_group(WORLD, &world);
    EXHAUST(MPI_Comm, MPI_Comm_dup(WORLD, handle), MPI_Comm_free);
    EXHAUST(MPI_Comm, MPI_Comm_split(WORLD, 0, 0, handle), MPI_Comm_free);
    EXHAUST(MPI_Comm, MPI_Cart_create(WORLD, 1, &(int){1}, &(int){0}, 0, handle), MPI_Comm_free);
    EXHAUST(MPI_Group, MPI_Group_incl(world, 1, &(int){0}, handle), MPI_Group_free);
    EXHAUST(MPI_Datatype, MPI_Type_vector(3, 1, 2, MPI_INT, handle), MPI_Type_free);
    EXHAUST(MPI_Info, MPI_Info_dup(MPI_INFO_ENV, handle), MPI_Info_free);
    EXHAUST(MPI_Request, MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, WORLD, handle), MPI_Request_free);
    EXHAUST(MPI_Request, MPI_Barrier_init(WORLD, MPI_INFO_NULL, handle), MPI_Request_free);
    MPI_Group_free(&world);
    free(handles);
}

static void memory_for_requests(void)
{
    enum { MOST = 4000000 };
    static MPI_Request requests[MOST];
    void *block;
    int count = 0, error = MPI_SUCCESS;
    struct rlimit before = lower(RLIMIT_DATA, data_in_use() + (12 << 20));
    CHECK_ERROR(MPI_Alloc_mem((MPI_Aint)1 << 60, MPI_INFO_NULL, &block), MPI_ERR_NO_MEM, "memory");
    while (count < MOST && !(error = MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &requests[count])))
        count++;
    CHECK_ERROR(error, MPI_ERR_NO_MEM, "out of memory");
    setrlimit(RLIMIT_DATA, &before);
    for (int i = 0; i < count; i++)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    CHECK_EQUAL(MPI_Waitall(count, requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
}

static void memory(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    return; /* Their allocators end the process. */
#endif
    memory_for_objects();
    memory_for_requests();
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
