/* A program that spawns only while the universe is larger than its world must decide alike in the children. */
// run: 1
#include "check.h"

enum { CHILDREN = 3 };

int main(int argc, char **argv)
{
    MPI_Comm relatives;
    int *universe, is_set;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&relatives);
    if (relatives == MPI_COMM_NULL) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, CHILDREN, MPI_INFO_NULL, 0, WORLD, &relatives, MPI_ERRCODES_IGNORE);
    } else {
        MPI_Comm_get_attr(WORLD, MPI_UNIVERSE_SIZE, &universe, &is_set);
        CHECK(is_set && *universe >= 1 + CHILDREN);
    }
    MPI_Comm_disconnect(&relatives);
    return MPI_Finalize();
}
