/* Gives one C function the several names that Fortran programs import it by. */
#pragma once
#include "base/compiler.h"

#include <mpi.h>

/* The name is only pasted and quoted, since mpi.h may have a macro that is spelled the same. */
#define NAMED(target, identifier, text) \
    extern __typeof__(target) identifier __asm__(text) __attribute__((alias(#target), visibility("default")))
#define SYMBOL(target, name) NAMED(target, alias_##name, #name)

/* Compilers, and their options, spell an external procedure in four ways. */
#define EXTERNAL_NAMES(target, lower, upper)           \
    NAMED(target, alias_##lower, #lower);              \
    NAMED(target, alias_##lower##_, #lower "_");       \
    NAMED(target, alias_##lower##_twice, #lower "__"); \
    NAMED(target, alias_##upper, #upper)

#ifdef FERRY_MPICH_ABI
#define MPICH_SYMBOL(target, name) NAMED(target, alias_##name, #name)
#else
#define MPICH_SYMBOL(target, name) _Static_assert(true, "")
#endif

/* A procedure of one of MPICH's modules, as gfortran names it. */
#define MPICH_PROCEDURE(target, module, name) MPICH_SYMBOL(target, __##module##_MOD_##name)
