#include "fortran/callbacks.h"

#include "api/bindings.h"
#include "base/memory.h"
#include "fortran/symbols.h"

typedef void copy_procedure(MPI_Fint *, MPI_Fint *, void *, void *, void *, MPI_Fint *, MPI_Fint *);
typedef void delete_procedure(MPI_Fint *, MPI_Fint *, void *, void *, MPI_Fint *);
typedef void conversion_procedure(void *, MPI_Datatype *, MPI_Count *, void *, MPI_Offset *, MPI_Aint *, MPI_Fint *);

static int copy_attribute(void *procedure, int handle, int keyval, void *extra_state, int is_integer, void *value,
                          void **copy, int *keeps)
{
    (void)is_integer;
    MPI_Fint error = MPI_SUCCESS;
    ((copy_procedure *)procedure)(&handle, &keyval, &extra_state, &value, copy, keeps, &error);
    return error;
}

static int copy_narrow_attribute(void *procedure, int handle, int keyval, void *extra_state, int is_integer,
                                 void *value, void **copy, int *keeps)
{
    int error = copy_attribute(procedure, handle, keyval, extra_state, is_integer, value, copy, keeps);
    *copy = (void *)(intptr_t)(int)(intptr_t)*copy;
    return error;
}

static int delete_attribute(void *procedure, int handle, int keyval, int is_integer, void *value, void *extra_state)
{
    (void)is_integer;
    MPI_Fint error = MPI_SUCCESS;
    ((delete_procedure *)procedure)(&handle, &keyval, &value, &extra_state, &error);
    return error;
}

void adapt_keyval(int keyval, bool is_narrow)
{
    MPII_Keyval_set_proxy(keyval, is_narrow ? copy_narrow_attribute : copy_attribute, delete_attribute);
}

struct generalized {
    void (*query)(MPI_Aint *, MPI_Status *, MPI_Fint *);
    void (*release)(MPI_Aint *, MPI_Fint *);
    void (*cancel)(MPI_Aint *, MPI_Fint *, MPI_Fint *);
    MPI_Aint *extra_state; /* the program's own variable, which it expects the callbacks to change */
};

static int query_generalized(void *state, MPI_Status *status)
{
    const struct generalized *generalized = state;
    MPI_Fint error = MPI_SUCCESS;
    generalized->query(generalized->extra_state, status, &error);
    return error;
}

static int release_generalized(void *state)
{
    struct generalized *generalized = state;
    MPI_Fint error = MPI_SUCCESS;
    generalized->release(generalized->extra_state, &error);
    free(generalized);
    return error;
}

static int cancel_generalized(void *state, int is_complete)
{
    const struct generalized *generalized = state;
    MPI_Fint error = MPI_SUCCESS;
    generalized->cancel(generalized->extra_state, &is_complete, &error);
    return error;
}

int start_generalized(__typeof__(MPI_Grequest_start) *call, MPI_Grequest_query_function *query,
                      MPI_Grequest_free_function *release, MPI_Grequest_cancel_function *cancel, MPI_Aint *extra_state,
                      MPI_Request *request)
{
    struct generalized *state = must_allocate(sizeof *state);
    *state = (struct generalized){(void *)query, (void *)release, (void *)cancel, extra_state};
    int error = call(query_generalized, release_generalized, cancel_generalized, state, request);
    if (error)
        free(state);
    return error;
}

struct datarep {
    conversion_procedure *read, *write; /* NULL for MPI_CONVERSION_FN_NULL */
    void (*extent)(MPI_Datatype *, MPI_Aint *, MPI_Aint *, MPI_Fint *);
    MPI_Aint extra_state;
};

#define CONVERTER(name, direction, count_type)                                                                       \
    static int name(void *buffer, MPI_Datatype type, count_type count, void *file, MPI_Offset position, void *state) \
    {                                                                                                                \
        struct datarep *datarep = state;                                                                             \
        MPI_Fint error = MPI_SUCCESS;                                                                                \
        datarep->direction(buffer, &type, &(MPI_Count){count}, file, &position, &datarep->extra_state, &error);      \
        return error;                                                                                                \
    }

CONVERTER(read_datarep, read, int)
CONVERTER(write_datarep, write, int)
CONVERTER(read_large_datarep, read, MPI_Count)
CONVERTER(write_large_datarep, write, MPI_Count)

static int datarep_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    struct datarep *datarep = state;
    MPI_Fint error = MPI_SUCCESS;
    datarep->extent(&type, extent, &datarep->extra_state, &error);
    return error;
}

/* The program's address for a procedure may be that of a stub in the program, so each name is looked up apart. */
static conversion_procedure *conversion_from(void *procedure)
{
    extern EXPORT void mpi_conversion_fn_null_(void), mpi_conversion_fn_null_c_(void);
#ifdef FERRY_MPICH_ABI
    extern EXPORT void f08_null(void) __asm__("__mpi_f08_callbacks_MOD_mpi_conversion_fn_null"),
        f08_large_null(void) __asm__("__mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c");
    if (procedure == f08_null || procedure == f08_large_null)
        return NULL;
#endif
    return procedure == mpi_conversion_fn_null_ || procedure == mpi_conversion_fn_null_c_ ? NULL : procedure;
}

static struct datarep *new_datarep(void *read, void *write, void *extent, MPI_Aint extra_state)
{
    struct datarep *datarep = must_allocate(sizeof *datarep);
    *datarep = (struct datarep){conversion_from(read), conversion_from(write), extent, extra_state};
    return datarep;
}

/* A representation that was registered lasts as long as the process. */
static int settle(struct datarep *datarep, int error)
{
    if (error)
        free(datarep);
    return error; /* NOLINT(clang-analyzer-unix.Malloc) */
}

int register_datarep(__typeof__(MPI_Register_datarep) *call, const char *name, MPI_Datarep_conversion_function *read,
                     MPI_Datarep_conversion_function *write, MPI_Datarep_extent_function *extent,
                     const MPI_Aint *extra_state)
{
    struct datarep *state = new_datarep(read, write, extent, *extra_state);
    return settle(state, call(name, state->read ? read_datarep : NULL, state->write ? write_datarep : NULL,
                              datarep_extent, state));
}

int register_large_datarep(__typeof__(MPI_Register_datarep_c) *call, const char *name,
                           MPI_Datarep_conversion_function_c *read, MPI_Datarep_conversion_function_c *write,
                           MPI_Datarep_extent_function *extent, const MPI_Aint *extra_state)
{
    struct datarep *state = new_datarep(read, write, extent, *extra_state);
    return settle(state, call(name, state->read ? read_large_datarep : NULL, state->write ? write_large_datarep : NULL,
                              datarep_extent, state));
}
