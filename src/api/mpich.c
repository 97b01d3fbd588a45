/* Those of MPICH's extensions that Ferry has. Its C++ library is built on the ones whose callbacks carry state. */
#include "generated/mpich.h"

#ifdef FERRY_MPICH_ABI
#include "api/entry.h"
#include "base/memory.h"
#include "object/request.h"
#include "type/op.h"

struct stateful {
    union {
        struct object object;
        struct errhandler errhandler;
        struct op op;
    };
    void *state;
    MPIX_Destructor_function *destructor; /* runs under the lock, so it cannot call MPI */
};

static void destroy(struct object *object)
{
    struct stateful *stateful = (struct stateful *)object;
    if (stateful->destructor)
        stateful->destructor(stateful->state);
    free(stateful);
}

static int create(struct stateful model, bool has_function, void *result)
{
    if (!has_function)
        return bad_pointer("the function");
    struct stateful *stateful = memcpy(must_allocate(sizeof model), &model, sizeof model);
    object_init(&stateful->object, destroy);
    *(void **)result = stateful;
    return MPI_SUCCESS;
}

/* The C++ library of MPICH 4.2 and earlier calls users' functions through these. Its kinds are 0, 1 and 2. */
static void (*cxx_errhandler_proxy)(int kind, void *handle, int *error, void *function);
static void (*cxx_op_proxy)(void *in, void *inout, int count, MPI_Datatype type, void *function);

static void run_handler(enum kind kind, uintptr_t handle, void *c_handle, int *error)
{
    lock_acquire();
    const struct scope *scope = handle_find(kind, handle);
    const struct errhandler *handler = (scope ? scope : &default_file_scope)->errhandler;
    void *function = handler ? handler->wrapped : NULL; /* NULL if another thread has just replaced the handler */
    bool is_stateful = function && handler->object.destroy == destroy;
    void *state = is_stateful ? ((const struct stateful *)handler)->state : NULL;
    lock_release();
    if (is_stateful && kind == KIND_FILE)
        ((MPIX_File_errhandler_function_x *)function)(*(MPI_File *)c_handle, *error, state);
    else if (is_stateful)
        ((MPIX_Comm_errhandler_function_x *)function)(*(MPI_Comm *)c_handle, *error, state);
    else if (function)
        cxx_errhandler_proxy(kind == KIND_COMM ? 0 : kind == KIND_FILE ? 1 : 2, c_handle, error, function);
}

#define STATEFUL_ERRHANDLER(family, KIND, Handle, function_type)                                                     \
    static void handle_##family##_error(Handle *handle, int *error, ...)                                             \
    {                                                                                                                \
        run_handler(KIND, HANDLE_BITS(*handle), handle, error);                                                      \
    }                                                                                                                \
    int ferry_##family##_create_errhandler_x(function_type *function, MPIX_Destructor_function *destructor,          \
                                             void *extra_state, struct errhandler **errhandler)                      \
    {                                                                                                                \
        struct errhandler plain = {.kind = (KIND), .function.family = handle_##family##_error, .wrapped = function}; \
        return create((struct stateful){{.errhandler = plain}, extra_state, destructor}, function, errhandler);      \
    }

STATEFUL_ERRHANDLER(comm, KIND_COMM, MPI_Comm, MPIX_Comm_errhandler_function_x)
STATEFUL_ERRHANDLER(file, KIND_FILE, MPI_File, MPIX_File_errhandler_function_x)
STATEFUL_ERRHANDLER(session, KIND_SESSION, MPI_Session, MPIX_Session_errhandler_function_x)
STATEFUL_ERRHANDLER(win, KIND_WIN, MPI_Win, MPIX_Win_errhandler_function_x)

int ferry_op_create_x(MPIX_User_function_x *function, MPIX_Destructor_function *destructor, int commute,
                      void *extra_state, struct op **op)
{
    struct op plain = {.code = OP_USER,
                       .name = "a user's operation",
                       .commutes = commute,
                       .stateful_function = function,
                       .state = extra_state};
    return create((struct stateful){{.op = plain}, extra_state, destructor}, function, op);
}

EXPORT void MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, __typeof__(cxx_errhandler_proxy) proxy)
{
    lock_acquire();
    struct errhandler *found = handle_find(KIND_ERRHANDLER, HANDLE_BITS(errhandler));
    if (found) {
        cxx_errhandler_proxy = proxy;
        found->wrapped = found->function.comm;
        if (found->kind == KIND_FILE)
            found->function.file = handle_file_error;
        else
            found->function.comm = found->kind == KIND_COMM ? handle_comm_error : handle_win_error;
    }
    lock_release();
}

/* The C++ bindings have no large counts. */
static void reduce_in_cxx(void *in, void *inout, MPI_Count count, MPI_Datatype type, void *function)
{
    cxx_op_proxy(in, inout, (int)count, type, function);
}

EXPORT void MPII_Op_set_cxx(MPI_Op op, __typeof__(cxx_op_proxy) proxy)
{
    lock_acquire();
    struct op *found = handle_find(KIND_OP, HANDLE_BITS(op));
    if (found) {
        cxx_op_proxy = proxy;
        found->state = found->function;
        found->function = NULL;
        found->stateful_function = reduce_in_cxx;
    }
    lock_release();
}

int ferry_comm_test_threadcomm(struct comm *comm, int *flag)
{
    (void)comm;
    *flag = false;
    return MPI_SUCCESS;
}

int ferry_gpu_query_support(int gpu_type, int *is_supported)
{
    (void)gpu_type;
    *is_supported = false;
    return MPI_SUCCESS;
}

int ferry_query_gpu_support(void)
{
    return false;
}

int ferry_request_is_complete(MPI_Request request)
{
    lock_acquire();
    const struct request *found = handle_find(KIND_REQUEST, HANDLE_BITS(request));
    bool is_complete = !found || found->state != REQUEST_ACTIVE;
    lock_release();
    return is_complete;
}

/* It has no way to return an error. No MPIX_Async_thing can exist, since MPIX_Async_start fails. */
void *ferry_async_get_state(MPIX_Async_thing async_thing)
{
    (void)async_thing;
    return NULL;
}
#endif
