/* Calls that work before MPI_Init and after MPI_Finalize. */
// run: 2
#include "check.h"

static int keys_of_environment(void)
{
    MPI_Info info;
    int count;
    MPI_Info_create_env(0, NULL, &info);
    MPI_Info_get_nkeys(info, &count);
    MPI_Info_free(&info);
    return count;
}

static bool can_write_a_setting(void)
{
    int scope;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
    MPI_T_cvar_get_info(0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &scope);
    MPI_T_finalize();
    return scope != MPI_T_SCOPE_READONLY;
}

int main(void)
{
    int keys = keys_of_environment();
    CHECK(keys > 0 && can_write_a_setting());
    MPI_Init(NULL, NULL);
    CHECK(!can_write_a_setting());
    CHECK_EQUAL(keys_of_environment(), keys);
    MPI_Finalize();
    CHECK_EQUAL(keys_of_environment(), keys);
    return 0;
}
