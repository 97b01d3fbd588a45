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
    void *function, *state;
    MPIX_Destructor_function *destructor; /* runs under the lock, so it cannot call MPI */
};

static void destroy(struct object *object)
{
    struct stateful *stateful = (struct stateful *)object;
    if (stateful->destructor)
        stateful->destructor(stateful->state);
    free(stateful);
}

static int create(struct stateful model, void *result)
{
    if (!model.function)
        return bad_pointer("the function");
    struct stateful *stateful = memcpy(must_allocate(sizeof model), &model, sizeof model);
    object_init(&stateful->object, destroy);
    *(void **)result = stateful;
    return MPI_SUCCESS;
}

/* Returns a copy of the object's handler, with no function if another thread has just replaced it. */
static struct stateful handler_of(enum kind kind, uintptr_t handle)
{
    struct stateful copy = {0};
    lock_acquire();
    const struct scope *scope = handle_find(kind, handle);
    const struct errhandler *handler = (scope ? scope : &default_file_scope)->errhandler;
    if (handler && handler->object.destroy == destroy)
        copy = *(const struct stateful *)handler;
    lock_release();
    return copy;
}

#define STATEFUL_ERRHANDLER(family, KIND, Handle, function_type)                                                \
    static void handle_##family##_error(Handle *handle, int *error, ...)                                        \
    {                                                                                                           \
        struct stateful handler = handler_of(KIND, HANDLE_BITS(*handle));                                       \
        if (handler.function)                                                                                   \
            ((function_type *)handler.function)(*handle, *error, handler.state);                                \
    }                                                                                                           \
    int ferry_##family##_create_errhandler_x(function_type *function, MPIX_Destructor_function *destructor,     \
                                             void *extra_state, struct errhandler **errhandler)                 \
    {                                                                                                           \
        struct errhandler plain = {.kind = (KIND), .function.family = handle_##family##_error};                 \
        return create((struct stateful){{.errhandler = plain}, function, extra_state, destructor}, errhandler); \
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
    return create((struct stateful){{.op = plain}, function, extra_state, destructor}, op);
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
