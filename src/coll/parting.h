/* The barriers with which ranks leave. They match no MPI_Barrier, and a collective that meets one names its call. */
#pragma once
#include "object/comm.h"

/* It travels in a barrier's tag, in place of the operation. */
enum parting { PARTING_NONE, PARTING_FINALIZE, PARTING_DISCONNECT };

int parting_barrier(struct comm *comm, enum parting parting);
