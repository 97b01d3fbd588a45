/* The variables that stand for MPI_IN_PLACE and its like in Fortran. Only their addresses count.
 *
 * Their names and layout are MPICH's, in both ABIs. A program has its own copies, which the loader prefers. */
#pragma once
#include "base/compiler.h"

#include <mpi.h>

/* The linker wants a common block aligned at least as the compiler aligns the program's copy. */
#define MARKER extern EXPORT __attribute__((aligned(32)))

MARKER struct buffer_markers {
    MPI_Fint bottom, in_place;
    MPI_Status status_ignore;
} mpipriv1_;
MARKER struct array_markers {
    MPI_Status statuses_ignore;
    MPI_Fint errcodes_ignore;
} mpipriv2_;
MARKER struct string_markers {
    char argvs_null, argv_null;
} mpiprivc_;
MARKER MPI_Fint unweighted __asm__("mpifcmb5_"), weights_empty __asm__("mpifcmb9_"),
    buffer_automatic __asm__("mpifcmba_");

#ifdef FERRY_MPICH_ABI
/* MPICH's mpi_f08 has a second set. */
#define LINK_CONSTANT(name) f08_##name __asm__("__mpi_f08_link_constants_MOD_mpi_" #name)
MARKER MPI_Fint f08_bottom __asm__("MPIR_F08_MPI_BOTTOM"), f08_in_place __asm__("MPIR_F08_MPI_IN_PLACE");
extern EXPORT MPI_Status f08_status_ignore __asm__("MPIR_F08_MPI_STATUS_IGNORE_OBJ"), f08_statuses_ignore
    __asm__("MPIR_F08_MPI_STATUSES_IGNORE_OBJ");
MARKER MPI_Fint LINK_CONSTANT(unweighted), LINK_CONSTANT(weights_empty), LINK_CONSTANT(buffer_automatic),
    LINK_CONSTANT(errcodes_ignore);
MARKER char LINK_CONSTANT(argv_null), LINK_CONSTANT(argvs_null);
#define F08_MARKER(block, name) f08_##name
#else
#define F08_MARKER(block, name) block name
#endif

/* `block` is a common block and a dot, or nothing. */
#define IS_MARKER(address, block, name) \
    ((const void *)(address) == &block name || (const void *)(address) == &F08_MARKER(block, name))
