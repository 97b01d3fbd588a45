/* The named datatypes that have no gaps, by handle, for calls that cannot spare the time to look a record up. */
#pragma once
#include "object/object.h"

INTERNAL struct plain_type {
    uint32_t handle;
    uint16_t size;
    bool is_integer;
} plain_types[PREDEFINED_INDICES];

/* The size is 0 for any other handle. */
ALWAYS_INLINE struct plain_type plain_type_of(MPI_Datatype handle)
{
    const struct plain_type *type = &plain_types[handle_index((uint32_t)HANDLE_BITS(handle)) % PREDEFINED_INDICES];
    return likely(type->handle == HANDLE_BITS(handle)) ? *type : (struct plain_type){0};
}

/* Whether there are from 1 to `most` bytes, at an address that can be a buffer's. */
ALWAYS_INLINE bool is_small_buffer(const void *buffer, int64_t bytes, int64_t most)
{
    return likely((uint64_t)bytes - 1 < (uint64_t)most) && likely(buffer && buffer != MPI_IN_PLACE);
}
