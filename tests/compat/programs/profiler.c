/* Counts reductions. With FORTRAN_TOO it also intercepts them in Fortran, as full profilers do. */
#include <mpi.h>
#include <stdio.h>

static int reductions;

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    reductions++;
    return PMPI_Allreduce(in, out, count, type, op, comm);
}

#ifdef FORTRAN_TOO
void pmpi_allreduce_(void *, void *, int *, int *, int *, int *, int *);

void mpi_allreduce_(void *in, void *out, int *count, int *type, int *op, int *comm, int *ierror)
{
    reductions++;
    pmpi_allreduce_(in, out, count, type, op, comm, ierror);
}
#endif

int MPI_Finalize(void)
{
    printf("profiled %d\n", reductions);
    return PMPI_Finalize();
}
