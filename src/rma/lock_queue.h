/* The lock of MPI_Win_lock. Waiters are served in order of arrival, so neither sort starves the other. Whoever lets a
 * waiter in tells it so with a packet, which also wakes it.
 *
 * These work on the lock of `rank`, whose guard the caller holds. */
#pragma once
#include "rma/window.h"

enum lock_request { LOCK_SHARED, LOCK_EXCLUSIVE, LOCK_SHARED_IF_FREE };
enum lock_outcome { LOCK_GRANTED, LOCK_QUEUED, LOCK_REFUSED };

enum lock_outcome lock_queue_enter(struct win *win, int rank, int origin, enum lock_request request, uint32_t attempt);
void lock_queue_leave(struct win *win, int rank, int origin);

/* Tells `origin` that it has been granted the lock, or refused. */
void lock_queue_announce(struct win *win, int rank, int origin, uint32_t attempt, enum lock_outcome outcome);

/* Drops the dead from the lock, and finishes whatever one of them left half done. */
void lock_queue_repair(struct win *win, int rank);
