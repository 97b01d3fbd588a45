// run: 0
// run: 3
// run: 3 WITH_WORLD=1
// run: 3 AFTER_WORLD=1 FERRY_TRANSPORTS=shm,tcp FERRY_RANKS_PER_HOST=0
/* Sessions come and go, alone or around MPI_Init. The launcher fails a job whose ranks do not leave it properly. */
#include "check.h"

#include <sys/wait.h>

static bool has(MPI_Info info, const char *key, const char *expected)
{
    char value[MPI_MAX_INFO_VAL] = "unset";
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &(int){0});
    return strcmp(value, expected) == 0;
}

static void use_a_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Info info;
    int sum, length = 6;
    char name[6];
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_memory_alloc_kinds", "cuda:device,mpi:alloc_mem,mpi:nothing");
    MPI_Session_init(info, MPI_ERRORS_RETURN, &session);
    MPI_Info_free(&info);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, name);
    CHECK(length == sizeof "mpi://WORLD" && strcmp(name, "mpi:/") == 0);
    CHECK_ERROR(MPI_Group_from_session_pset(session, "mpi://MOON", &group), MPI_ERR_ARG, "mpi://MOON");
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    MPI_Comm_get_info(comm, &info);
    CHECK(has(info, "mpi_memory_alloc_kinds", "mpi,system,mpi:alloc_mem"));
    MPI_Info_free(&info);
    MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, comm);
    MPI_Recv(&sum, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, ranks * (ranks - 1) / 2);
    MPI_Comm_free(&comm);
    CHECK_EQUAL(MPI_Session_finalize(&session), MPI_SUCCESS);
}

static void a_freed_send_outlives_its_session(void)
{
    static unsigned char data[1 << 20];
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    if (rank == 1) {
        data[sizeof data - 1] = 7;
        MPI_Isend(data, sizeof data, MPI_BYTE, 2, 0, comm, &request);
        MPI_Request_free(&request);
    } else if (rank == 2) {
        usleep(20000);
        MPI_Recv(data, sizeof data, MPI_BYTE, 1, 0, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(data[sizeof data - 1], 7);
    }
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

static void errors_go_to_the_handler_that_was_passed(void)
{
    MPI_Session session;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MANY");
    CHECK_ERROR(MPI_Session_init(info, MPI_ERRORS_RETURN, &session), MPI_ERR_INFO_VALUE, "MANY");
    CHECK_ERROR(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, NULL), MPI_ERR_ARG, "session is NULL");
    MPI_Info_free(&info);
}

static void environment_is_described(void)
{
    MPI_Info info;
    char size[16];
    snprintf(size, sizeof size, "%d", ranks);
    MPI_Info_create_env(3, (char *[]){"solver", "-n", "5", NULL}, &info);
    CHECK(has(info, "command", "solver") && has(info, "argv", "-n 5") && has(MPI_INFO_ENV, "maxprocs", size));
    CHECK(!has(info, "maxprocs", size));
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_info(&info);
    CHECK(has(info, "mpi_integer_size", "4") && has(info, "mpi_real8_supported", "true"));
    CHECK_EQUAL(MPI_Abi_set_fortran_info(info), MPI_SUCCESS);
    MPI_Info_free(&info);
    MPI_Get_hw_resource_info(&info);
    CHECK(has(info, "hwloc://Machine", "true"));
    MPI_Info_free(&info);
}

int main(void)
{
    if (getenv("AFTER_WORLD")) {
        MPI_Init(NULL, NULL);
        MPI_Finalize();
    }
    errors_go_to_the_handler_that_was_passed();
    use_a_session();
    if (getenv("WITH_WORLD")) {
        MPI_Init(NULL, NULL);
        use_a_session();
        MPI_Finalize();
    }
    /* The exit of a child must not take its parent out of the job. */
    if (fork() == 0)
        exit(0);
    wait(NULL);
    use_a_session();
    environment_is_described();
    a_freed_send_outlives_its_session();
    return 0;
}
