/* MPI_Pcontrol, which exists for profilers to replace. */
#include "generated/tools.h"

int ferry_pcontrol(int level)
{
    (void)level;
    return MPI_SUCCESS;
}
