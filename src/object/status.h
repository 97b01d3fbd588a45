/* The hidden fields of MPI_Status: a byte count of 63 bits, and whether the request was cancelled. */
#pragma once
#include "base/compiler.h"

#include <mpi.h>

static inline int64_t status_bytes(const MPI_Status *status)
{
    return (uint32_t)status->MPI_internal[0] | (int64_t)((uint32_t)status->MPI_internal[1] >> 1) << 32;
}

static inline bool status_is_cancelled(const MPI_Status *status)
{
    return status->MPI_internal[1] & 1;
}

static inline void status_set_hidden(MPI_Status *status, int64_t bytes, bool is_cancelled)
{
    status->MPI_internal[0] = (int)(uint32_t)bytes;
    status->MPI_internal[1] = (int)((uint32_t)(bytes >> 32) << 1 | is_cancelled);
}

/* Leaves MPI_ERROR alone, as the standard asks. Does nothing with MPI_STATUS_IGNORE. */
static inline void status_set(MPI_Status *status, int source, int tag, int64_t bytes)
{
    if (status == MPI_STATUS_IGNORE || !status)
        return;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
    status_set_hidden(status, bytes, false);
}

static inline bool status_is_wanted(const MPI_Status *status)
{
    return status != MPI_STATUS_IGNORE && status;
}

static inline void status_set_empty(MPI_Status *status)
{
    status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    if (status_is_wanted(status))
        status->MPI_ERROR = MPI_SUCCESS;
}
