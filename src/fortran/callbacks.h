/* Go-betweens for callbacks that are written in Fortran, which take everything by reference.
 *
 * Reductions and error handlers need none: C passes them pointers, and the first half of a handle is its integer. */
#pragma once
#include "base/compiler.h"

#include <mpi.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a pointer to a wide integer must point to its low half");

/* `is_narrow` is for MPI_KEYVAL_CREATE, whose callbacks take default integers. */
void adapt_keyval(int keyval, bool is_narrow);

/* Each makes `call`, which is the MPI_ or the PMPI_ function. Their callbacks are Fortran's, in spite of the types. */
int start_generalized(__typeof__(MPI_Grequest_start) *call, MPI_Grequest_query_function *query,
                      MPI_Grequest_free_function *release, MPI_Grequest_cancel_function *cancel, MPI_Aint *extra_state,
                      MPI_Request *request);
int register_datarep(__typeof__(MPI_Register_datarep) *call, const char *name, MPI_Datarep_conversion_function *read,
                     MPI_Datarep_conversion_function *write, MPI_Datarep_extent_function *extent,
                     const MPI_Aint *extra_state);
int register_large_datarep(__typeof__(MPI_Register_datarep_c) *call, const char *name,
                           MPI_Datarep_conversion_function_c *read, MPI_Datarep_conversion_function_c *write,
                           MPI_Datarep_extent_function *extent, const MPI_Aint *extra_state);
