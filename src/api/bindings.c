#include "api/bindings.h"

#include "api/entry.h"
#include "base/memory.h"
#include "object/request.h"

struct comm_shape ferry_bindings_shape(MPI_Fint comm)
{
    struct comm_shape shape = {.rank = -1};
    lock_acquire();
    const struct comm *found = handle_find(KIND_COMM, (uint32_t)comm);
    if (found)
        shape = (struct comm_shape){found->rank, found->remote->size, found->indegree, found->outdegree};
    lock_release();
    return shape;
}

struct type_shape ferry_bindings_type_shape(MPI_Fint type)
{
    struct type_shape shape = {0};
    lock_acquire();
    const struct type *found = handle_find(KIND_TYPE, (uint32_t)type);
    if (found && found->committed)
        shape = (struct type_shape){found->size, found->extent, found->true_lb, found->true_lb + found->true_extent};
    lock_release();
    return shape;
}

int ferry_bindings_fail(const char *call, enum kind kind, MPI_Fint handle, int error, const char *problem)
{
    static const struct call binding = {0, "a Fortran procedure"};
    lock_acquire();
    this_thread.call = &binding;
    error_raise(handle_find(kind, (uint32_t)handle), fail(error, "in %s, %s", call, problem));
    lock_release();
    return error;
}

void ferry_bindings_mark_integer(enum kind kind, MPI_Fint handle, int keyval)
{
    lock_acquire();
    struct scope *scope = handle_find(kind, (uint32_t)handle);
    if (scope)
        attribute_mark_integer(scope, keyval);
    lock_release();
}

MPI_Aint ferry_bindings_attribute(enum kind kind, MPI_Fint handle, int keyval, void *value)
{
    if (keyval == MPI_WIN_BASE)
        return (MPI_Aint)value;
    if (keyval == MPI_WIN_SIZE)
        return *(MPI_Aint *)value;
    if (!keyval_is_made(keyval))
        return *(int *)value;
    lock_acquire();
    struct scope *scope = handle_find(kind, (uint32_t)handle);
    MPI_Aint integer = scope && attribute_is_integer(scope, keyval) ? *(MPI_Aint *)value : (MPI_Aint)value;
    lock_release();
    return integer;
}

void MPII_Keyval_set_proxy(int keyval, copy_proxy *copy, delete_proxy *delete)
{
    lock_acquire();
    keyval_set_proxies(keyval, copy, delete);
    lock_release();
}

/* Stands in for the class of one request. */
struct observed {
    struct request_class class;
    const struct request_class *original;
    void (*observer)(void *state, enum request_event event);
    void *state;
    bool owes_completion;
};

static struct observed *settle(struct request *request)
{
    struct observed *observed = container_of(request->class, struct observed, class);
    if (observed->owes_completion)
        observed->observer(observed->state, EVENT_COMPLETE);
    observed->owes_completion = false;
    return observed;
}

static int start_observed(struct request *request)
{
    struct observed *observed = settle(request);
    observed->observer(observed->state, EVENT_START);
    observed->owes_completion = true;
    return observed->original->start(request);
}

static int report_observed(struct request *request, MPI_Status *status)
{
    return settle(request)->original->report(request, status);
}

static int release_observed(struct request *request)
{
    struct observed *observed = settle(request);
    request->class = observed->original;
    observed->observer(observed->state, EVENT_RELEASE);
    free(observed);
    return request->class->release(request);
}

bool ferry_bindings_observe(MPI_Fint request, void (*observer)(void *state, enum request_event), void *state)
{
    lock_acquire();
    struct request *found = handle_find(KIND_REQUEST, (uint32_t)request);
    bool is_pending = found && found->state != REQUEST_COMPLETE;
    if (is_pending) {
        struct observed *observed = must_allocate(sizeof *observed);
        *observed = (struct observed){*found->class, found->class, observer, state, !found->is_persistent};
        observed->class.start = found->class->start ? start_observed : NULL;
        observed->class.report = report_observed;
        observed->class.release = release_observed;
        found->class = &observed->class;
    }
    lock_release();
    return is_pending;
}
