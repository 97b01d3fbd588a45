/* Hints on communicators, and the kinds of memory that buffers may be in. */
#pragma once
#include "object/comm.h"
#include "object/info.h"

/* Keeps the hints that Ferry knows. Either argument may be NULL. */
void comm_take_hints(struct comm *comm, const struct info *info);

/* Sets mpi_memory_alloc_kinds to what is always supported, and whichever of `requested` are too. That may be NULL. */
void memory_kinds_grant(struct info *result, const char *requested);

/* For the info of a communicator, or of a window or file made from it with `hints`, which may be NULL. */
void memory_kinds_report(struct info *result, const struct comm *comm, const struct info *hints);
