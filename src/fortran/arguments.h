/* Turns Fortran's arguments into C's. Statuses, logicals and integers need nothing: they are laid out alike. */
#pragma once
#include "api/bindings.h"
#include "fortran/symbols.h"

#include <limits.h>
#include <stdlib.h>

/* mpi_f08 may leave ierror out. */
static inline void report(MPI_Fint *ierror, int error)
{
    if (ierror)
        *ierror = error;
}

/* These replace a marker with C's constant. */
void *buffer_from(void *buffer);
MPI_Status *status_from(void *status);
int *weights_from(void *weights);
int *errcodes_from(int *errcodes);
int keyval_from(int keyval);

/* The other way, for mpi_f08. */
void *buffer_to(void *buffer);

void count_from_one(int *indices, int count);

/* The caller frees the result. */
MPI_Aint *addresses_from(const int *displacements, int count);

static inline struct comm_shape shape_of(MPI_Fint comm)
{
    return ferry_bindings_shape(comm);
}

/* An array of handles, in C's width. */
struct handles {
    void *items;
    int64_t count;
    uintptr_t few[64];
};

void handles_open(struct handles *handles, MPI_Fint *numbers, int64_t count);

/* Stores the handles back in `numbers`, unless that is NULL. */
void handles_close(struct handles *handles, MPI_Fint *numbers);
