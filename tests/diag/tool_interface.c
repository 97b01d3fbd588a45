// run: 1
// run: 1 mpich
#include "check.h"

static void control_variables(void)
{
    int index, count, length = 6;
    char name[6];
    unsigned long long value = 1 << 20;
    MPI_T_cvar_handle handle, stale;
    CHECK_EQUAL(MPI_T_cvar_get_index("FERRY_NOTHING", &index), MPI_T_ERR_INVALID_NAME);
    MPI_T_cvar_get_index("FERRY_UNEXPECTED_BUDGET", &index);
    MPI_T_cvar_get_info(index, name, &length, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    CHECK(strcmp(name, "FERRY") == 0 && length == sizeof name);
    MPI_T_cvar_handle_alloc(index, NULL, &handle, &count);
    CHECK_EQUAL(MPI_T_cvar_write(handle, &(unsigned long long){1}), MPI_T_ERR_INVALID);
    CHECK_EQUAL(MPI_T_cvar_write(handle, &value), MPI_SUCCESS);
    MPI_Init(NULL, NULL);
    CHECK_EQUAL(MPI_T_cvar_write(handle, &value), MPI_T_ERR_CVAR_SET_NEVER);
    value = 0;
    MPI_T_cvar_read(handle, &value);
    CHECK_EQUAL(value, 1 << 20);
    stale = handle;
    MPI_T_cvar_handle_free(&handle);
    CHECK_EQUAL(MPI_T_cvar_read(stale, &value), MPI_T_ERR_INVALID_HANDLE);
    MPI_T_category_get_info(0, NULL, NULL, NULL, NULL, &index, NULL, NULL);
    MPI_T_cvar_get_num(&count);
    CHECK_EQUAL(index, count);
}

static void send_early(int tag, int bytes)
{
    char data[100] = "";
    MPI_Send(data, bytes, MPI_BYTE, 0, tag, WORLD);
    MPI_Probe(0, tag, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(data, bytes, MPI_BYTE, 0, tag, WORLD, MPI_STATUS_IGNORE);
}

static void performance_variables(void)
{
    int index, count;
    unsigned long long value;
    MPI_T_pvar_session session;
    MPI_T_pvar_handle bytes, level;
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_get_index("sent_bytes", MPI_T_PVAR_CLASS_AGGREGATE, &index);
    MPI_T_pvar_handle_alloc(session, index, NULL, &bytes, &count);
    MPI_T_pvar_get_index("unexpected_bytes", MPI_T_PVAR_CLASS_LEVEL, &index);
    MPI_T_pvar_handle_alloc(session, index, NULL, &level, &count);
    CHECK_EQUAL(MPI_T_pvar_start(session, level), MPI_T_ERR_PVAR_NO_STARTSTOP);
    send_early(0, 1);
    MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
    send_early(0, 20);
    send_early(0, 3);
    MPI_T_pvar_stop(session, bytes);
    send_early(0, 50);
    MPI_T_pvar_readreset(session, bytes, &value);
    CHECK_EQUAL(value, 23);
    MPI_T_pvar_read(session, bytes, &value);
    CHECK_EQUAL(value, 0);
    MPI_T_pvar_session_free(&session);
    CHECK_EQUAL(MPI_T_pvar_read(session, bytes, &value), MPI_T_ERR_INVALID_SESSION);
}

static void add_tag(MPI_T_event_instance event, MPI_T_event_registration handle, MPI_T_cb_safety safety, void *sum)
{
    (void)handle, (void)safety;
    int tag;
    CHECK_EQUAL(MPI_T_event_read(event, 1, &tag), MPI_SUCCESS);
    *(int *)sum += tag;
}

static void events(void)
{
    int index, sum = 0;
    MPI_T_event_registration handle;
    MPI_T_event_get_index("unexpected_message", &index);
    MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &handle);
    MPI_T_event_register_callback(handle, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL, &sum, add_tag);
    send_early(30, 1);
    send_early(4, 1);
    MPI_T_event_handle_free(handle, NULL, NULL);
    send_early(100, 1);
    CHECK_EQUAL(sum, 34);
}

int main(void)
{
    int provided;
    CHECK_EQUAL(MPI_T_cvar_get_num(&provided), MPI_T_ERR_NOT_INITIALIZED);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    control_variables();
    performance_variables();
    events();
    MPI_Finalize();
    return MPI_T_finalize();
}
