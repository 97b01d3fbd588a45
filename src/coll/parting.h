/* The barriers with which ranks leave. They match no MPI_Barrier, and a collective that meets one names its call. */
#pragma once
#include "object/comm.h"

/* It travels in a barrier's tag, in place of the operation. */
enum parting { PARTING_NONE, PARTING_FINALIZE, PARTING_DISCONNECT };

int parting_barrier(struct comm *comm, enum parting parting);

/* Ranks that each took themselves for the sender have not waited, so only what they sent shows that they disagreed.
 * Call it once everything has arrived. */
int parting_check_leftovers(struct comm *comm);
