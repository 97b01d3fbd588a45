#include "fortran/arguments.h"

#include "base/memory.h"
#include "fortran/markers.h"

void *buffer_from(void *buffer)
{
    if (IS_MARKER(buffer, mpipriv1_., in_place))
        return MPI_IN_PLACE;
    if (IS_MARKER(buffer, mpipriv1_., bottom))
        return MPI_BOTTOM;
    return IS_MARKER(buffer, , buffer_automatic) ? MPI_BUFFER_AUTOMATIC : buffer;
}

void *buffer_to(void *buffer)
{
    return buffer == MPI_BUFFER_AUTOMATIC ? &F08_MARKER(, buffer_automatic) : buffer;
}

/* Programs mix the two markers up, and C's two constants are one. */
MPI_Status *status_from(void *status)
{
    bool is_ignored = IS_MARKER(status, mpipriv1_., status_ignore) || IS_MARKER(status, mpipriv2_., statuses_ignore);
    return is_ignored ? MPI_STATUS_IGNORE : status;
}

int *weights_from(void *weights)
{
    if (IS_MARKER(weights, , unweighted))
        return MPI_UNWEIGHTED;
    return IS_MARKER(weights, , weights_empty) ? MPI_WEIGHTS_EMPTY : weights;
}

int *errcodes_from(int *errcodes)
{
    return IS_MARKER(errcodes, mpipriv2_., errcodes_ignore) ? MPI_ERRCODES_IGNORE : errcodes;
}

int keyval_from(int keyval)
{
#ifdef FERRY_MPICH_ABI
    /* In C the predefined keyvals are odd, and in Fortran each is one more. */
    if (keyval >> 26 == MPI_TAG_UB >> 26 && keyval % 2 == 0)
        return keyval - 1;
#endif
    return keyval;
}

void count_from_one(int *indices, int count)
{
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] != MPI_UNDEFINED;
}

MPI_Aint *addresses_from(const int *displacements, int count)
{
    MPI_Aint *addresses = must_allocate(max64(count, 1) * sizeof *addresses);
    for (int i = 0; i < count; i++)
        addresses[i] = displacements[i];
    return addresses;
}

static const bool handles_are_integers = sizeof(MPI_Request) == sizeof(MPI_Fint);

void handles_open(struct handles *handles, MPI_Fint *numbers, int64_t count)
{
    handles->items = numbers;
    handles->count = handles_are_integers ? 0 : count;
    if (handles_are_integers)
        return;
    uintptr_t *items =
        count > (int64_t)ARRAY_LENGTH(handles->few) ? must_allocate(count * sizeof *items) : handles->few;
    for (int64_t i = 0; i < count; i++)
        items[i] = (uint32_t)numbers[i];
    handles->items = items;
}

void handles_close(struct handles *handles, MPI_Fint *numbers)
{
    for (int64_t i = 0; numbers && i < handles->count; i++)
        numbers[i] = (MPI_Fint)((uintptr_t *)handles->items)[i];
    if (handles->count > (int64_t)ARRAY_LENGTH(handles->few))
        free(handles->items);
}
