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

int main(void)
{
    int keys = keys_of_environment();
    CHECK(keys > 0);
    MPI_Init(NULL, NULL);
    CHECK_EQUAL(keys_of_environment(), keys);
    MPI_Finalize();
    CHECK_EQUAL(keys_of_environment(), keys);
    return 0;
}
