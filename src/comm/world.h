/* What the layers above add to MPI_Init, and borrow from MPI_Finalize. */
#pragma once
#include "coll/occasion.h"

/* Runs last in MPI_Init, which returns its error. */
INTERNAL int (*world_on_init)(void);

/* How many processes spawned this job. They are part of its universe. */
INTERNAL int world_parent_count;

/* Collective. Returns when what the members have sent each other has arrived. */
int comm_drain(struct comm *comm, enum occasion occasion);
