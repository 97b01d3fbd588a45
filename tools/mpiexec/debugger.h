/* The MPIR process table, through which parallel debuggers find the ranks. */
#pragma once
#include "job.h"

/* Called when all ranks wait in MPI_Init, before they are let go: a debugger that started mpiexec attaches here. */
void debugger_announce_ranks(void);
