/* What the generated entry points are made of. */
#pragma once
#include "base/lock.h"
#include "base/meter.h"
#include "object/arguments.h"
#include "object/comm.h"
#include "object/errhandler.h"
#include "type/type.h"

#include <limits.h>

#define WEAK_ALIAS(name, target) \
    extern __typeof__(target) name __attribute__((weak, alias(#target), visibility("default")))

ALWAYS_INLINE void call_enter(const struct call *call, const void *caller)
{
    lock_acquire();
    this_thread.call = call;
    this_thread.caller = caller;
    if (unlikely(meter.is_on))
        this_thread.entered_at = meter_ticks();
}

/* Takes the lock if that needs no call, and if no tool is counting. */
ALWAYS_INLINE bool express_enter(void)
{
    return lock_take_as_favourite() && (likely(!meter.is_on) || (lock_release_as_favourite(), false));
}

ALWAYS_INLINE bool express_leave(bool is_done)
{
    lock_release_as_favourite();
    return likely(is_done);
}

int call_leave_metered(int result);

ALWAYS_INLINE int call_leave(int result)
{
    if (unlikely(meter.is_on))
        return call_leave_metered(result);
    lock_release();
    return result;
}

/* Raises the error, and leaves the call. */
COLD int call_fail(struct scope *scope, int error);

static inline int int_or_undefined(int64_t value)
{
    return value >= INT_MIN && value <= INT_MAX ? (int)value : MPI_UNDEFINED;
}

static inline bool is_valid_dest(const struct comm *comm, int rank)
{
    return likely((unsigned)rank < (unsigned)comm->remote->size) || rank == MPI_PROC_NULL;
}

static inline bool is_valid_source(const struct comm *comm, int rank)
{
    return is_valid_dest(comm, rank) || rank == MPI_ANY_SOURCE;
}

static inline bool is_valid_root(const struct comm *comm, int root)
{
    return (unsigned)root < (unsigned)comm->remote->size ||
           (comm_is_inter(comm) && (root == MPI_ROOT || root == MPI_PROC_NULL));
}

static inline bool is_root(const struct comm *comm, int root)
{
    return root == (comm_is_inter(comm) ? MPI_ROOT : comm->rank);
}

/* Whether this rank is one of those that the root deals with. */
static inline bool is_leaf(const struct comm *comm, int root)
{
    (void)comm;
    return root >= 0;
}

/* NULL is MPI_BOTTOM, which suits only a type whose displacements are addresses. */
static inline bool is_valid_buffer(const void *buffer, int64_t count, const struct type *type)
{
    int64_t bytes;
    if (unlikely(__builtin_mul_overflow(count, type->size, &bytes)))
        return false;
    return likely(buffer && buffer != MPI_IN_PLACE) || bytes == 0 || (!buffer && type->true_lb != 0);
}

int64_t largest_count(struct counts counts, int64_t length);

/* These return an index, or -1. */
int64_t first_negative(struct counts counts, int64_t length);
int64_t first_unusable_type(struct counts counts, const MPI_Datatype *types, int64_t length);

/* These explain what is wrong with an argument, and return the error class. */
COLD int bad_buffer(const char *name, const void *buffer, int64_t count, const struct type *type);
COLD int bad_comm_sort(const char *name, const struct comm *comm);
COLD int bad_counts(const char *name, struct counts counts, int64_t length);
COLD int bad_extension(void);
COLD int bad_handle(enum kind kind, const char *name, uintptr_t handle);
COLD int bad_negative(int error, const char *name, int64_t value);
COLD int bad_pointer(const char *name);
COLD int bad_rank(int error, const char *name, int rank, const struct comm *comm);
COLD int bad_tag(const char *name, int tag);
COLD int bad_topology(const char *name);
COLD int bad_types(const char *name, struct counts counts, const MPI_Datatype *types, int64_t length);
COLD int bad_uncommitted(const char *name);
