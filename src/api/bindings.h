/* What the library exports, beyond MPI, for the Fortran library and for MPICH's C++ library. Handles are integers. */
#pragma once
#include "object/attribute.h"

/* The lengths of the arrays that a call on a communicator takes. They are 0, and the rank -1, for a bad handle. */
struct comm_shape {
    int rank, peers, indegree, outdegree;
};
EXPORT struct comm_shape ferry_bindings_shape(MPI_Fint comm);

/* All 0 unless the type is committed. */
struct type_shape {
    int64_t size, extent, true_lb, true_ub;
};
EXPORT struct type_shape ferry_bindings_type_shape(MPI_Fint type);

/* Raises an error that a binding has found, on the given object if that is valid, and returns it. */
EXPORT int ferry_bindings_fail(const char *call, enum kind kind, MPI_Fint handle, int error, const char *problem);

/* Says that the attribute just set is an integer, to which C gets a pointer. */
EXPORT void ferry_bindings_mark_integer(enum kind kind, MPI_Fint handle, int keyval);

/* Returns what Fortran sees of an attribute, given what C got. */
EXPORT MPI_Aint ferry_bindings_attribute(enum kind kind, MPI_Fint handle, int keyval, void *value);

EXPORT void MPII_Keyval_set_proxy(int keyval, copy_proxy *copy, delete_proxy *delete);

enum request_event { EVENT_START, EVENT_COMPLETE, EVENT_RELEASE };

/* Has `observer` told, under the lock, of what happens to a new request. Returns false if it is over already. */
EXPORT bool ferry_bindings_observe(MPI_Fint request, void (*observer)(void *state, enum request_event), void *state);
