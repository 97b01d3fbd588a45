/* Carrying on after a failure. */
#pragma once
#include "object/comm.h"

/* A barrier among the living members, even of a revoked communicator. Each `round` serves once. */
void recovery_barrier(struct comm *comm, int round);
