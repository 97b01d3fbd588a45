/* Splitting a communicator. */
#pragma once
#include "object/comm.h"

#define NO_COLOR ((uint64_t)0)

/* MPI_Comm_split, with colors wide enough to be hashes. */
int comm_split(struct comm *comm, uint64_t color, int key, struct comm **newcomm);
