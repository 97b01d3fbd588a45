/* From two paired leaders to an intercommunicator. */
#pragma once
#include "dynamic/port.h"

/* Collective. `error`, which is explained, and `pairing` count at the root, and every rank learns of the error. */
int connect_groups(struct comm *comm, int root, int error, const struct pairing *pairing, struct comm **intercomm);
