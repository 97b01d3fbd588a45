/* C that is C++ too. It succeeds only as two ranks on Ferry. */
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(version, &length);
    MPI_Finalize();
    return ranks != 2 || !strstr(version, "Ferry");
}
