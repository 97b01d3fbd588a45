/* Data and callbacks that programs import by name. */
#include "base/compiler.h"

#include <mpi.h>

MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

#ifdef FERRY_MPICH_ABI
static int markers[3];

/* MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE of mpi_f08, which MPICH's programs import from this library. */
EXPORT __attribute__((aligned(32))) MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

int *const MPI_UNWEIGHTED = &markers[0];
int *const MPI_WEIGHTS_EMPTY = &markers[1];
MPI_T_pvar_handle const MPI_T_PVAR_ALL_HANDLES = (MPI_T_pvar_handle)&markers[2];

int MPIR_Dup_fn(int object, int keyval, void *extra_state, void *value_in, void *value_out, int *flag)
{
    (void)object, (void)keyval, (void)extra_state;
    *(void **)value_out = value_in;
    *flag = 1;
    return MPI_SUCCESS;
}
#endif
