/* Data and callbacks that programs import by name. */
#include "base/compiler.h"

#include <mpi.h>

MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

#ifdef FERRY_MPICH_ABI
static int markers[3];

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
