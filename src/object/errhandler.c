#include "object/errhandler.h"

#include "base/lock.h"
#include "base/memory.h"
#include "boot/job.h"
#include "generated/errors.h"
#include "object/comm.h"

struct errhandler errors_are_fatal = {.kind = KIND_COUNT}, errors_abort = {.kind = KIND_COUNT},
                  errors_return = {.kind = KIND_COUNT};
struct scope default_file_scope = {.kind = KIND_FILE, .errhandler = &errors_return};

AT_LOAD void predefine(void)
{
    object_predefine(&errors_are_fatal.object, KIND_ERRHANDLER, HANDLE_BITS(MPI_ERRORS_ARE_FATAL));
    object_predefine(&errors_abort.object, KIND_ERRHANDLER, HANDLE_BITS(MPI_ERRORS_ABORT));
    object_predefine(&errors_return.object, KIND_ERRHANDLER, HANDLE_BITS(MPI_ERRORS_RETURN));
    default_file_scope.object = (struct object){.references = INT64_MAX / 2};
}

static struct errhandler *handler_of(const struct scope *scope)
{
    return scope && scope->errhandler ? scope->errhandler : &errors_are_fatal;
}

/* MPI 4 moved such errors from MPI_COMM_WORLD to MPI_COMM_SELF, and programs of both ages must work. */
static struct scope *scope_for_stray_errors(void)
{
    if (!comm_world)
        return NULL;
    return comm_self->scope.has_chosen_errhandler ? &comm_self->scope : &comm_world->scope;
}

/* MPICH treats the error of an object that was never given a handler as a stray one. Its programs may count on that. */
static bool takes_own_errors(const struct scope *scope)
{
#ifdef FERRY_MPICH_ABI
    return scope && (scope->errhandler || scope->kind == KIND_SESSION);
#else
    return scope != NULL;
#endif
}

static uint32_t null_handle(enum kind kind)
{
    const uint32_t handles[KIND_COUNT] = {[KIND_COMM] = HANDLE_BITS(MPI_COMM_NULL),
                                          [KIND_FILE] = HANDLE_BITS(MPI_FILE_NULL),
                                          [KIND_SESSION] = HANDLE_BITS(MPI_SESSION_NULL),
                                          [KIND_WIN] = HANDLE_BITS(MPI_WIN_NULL)};
    return handles[kind];
}

static int call_user_handler(struct scope *scope, struct errhandler handler, int error)
{
    int original = error;
    bool is_null = scope == &default_file_scope || scope->object.references == 0;
    uint32_t handle = is_null ? null_handle(handler.kind) : object_lend(scope, scope->kind);
    struct callback_frame frame = callback_begin();
    if (handler.kind == KIND_COMM)
        handler.function.comm(&(MPI_Comm){AS_HANDLE(MPI_Comm, handle)}, &error);
    else if (handler.kind == KIND_FILE)
        handler.function.file(&(MPI_File){AS_HANDLE(MPI_File, handle)}, &error);
    else if (handler.kind == KIND_SESSION)
        handler.function.session(&(MPI_Session){AS_HANDLE(MPI_Session, handle)}, &error);
    else
        handler.function.win(&(MPI_Win){AS_HANDLE(MPI_Win, handle)}, &error);
    callback_end(frame);
    if (!is_null)
        object_close(&scope->object);
    return handler.kind == KIND_FILE ? error : original;
}

static _Noreturn void end_job(int error)
{
    if (error != this_thread.explained_error)
        fail(error, "error code %d", error);
    say("%s (%s)", explanation(), error_name(error));
    job_abort(error);
}

void error_blame(struct scope *scope)
{
    if (!this_thread.blamed)
        this_thread.blamed = object_retain(scope);
}

int error_raise(struct scope *scope, int error)
{
    struct scope *blamed = this_thread.blamed;
    this_thread.blamed = NULL;
    scope = blamed ? blamed : scope;
    if (!takes_own_errors(scope))
        scope = scope_for_stray_errors();
    const struct errhandler *handler = handler_of(scope);
    if (!object_is_predefined(handler))
        error = call_user_handler(scope, *handler, error);
    else if (handler != &errors_return)
        end_job(error);
    object_release(blamed);
    return error;
}

int errhandler_check(const struct errhandler *errhandler, enum kind kind)
{
    if (errhandler && errhandler->kind != kind && errhandler->kind != KIND_COUNT)
        return fail(MPI_ERR_ERRHANDLER, "errhandler was made for another kind of object");
    return MPI_SUCCESS;
}

static void destroy(struct object *object)
{
    free(object);
}

static int create(struct errhandler model, bool has_function, struct errhandler **errhandler)
{
    if (!has_function)
        return fail(MPI_ERR_ARG, "the handler's function is NULL");
    *errhandler = memcpy(must_allocate(sizeof model), &model, sizeof model);
    object_init(&(*errhandler)->object, destroy);
    return MPI_SUCCESS;
}

/* Only a file may be null. */
static struct scope *scope_of(void *object)
{
    return object ? object : &default_file_scope;
}

static int set(struct scope *scope, struct errhandler *errhandler)
{
    int error = errhandler_check(errhandler, scope->kind);
    if (error)
        return error;
    object_retain(errhandler);
    object_release(scope->errhandler);
    scope->errhandler = errhandler;
    scope->has_chosen_errhandler = true;
    return MPI_SUCCESS;
}

static int call(struct scope *scope, int errorcode)
{
    if (errorcode != this_thread.explained_error)
        fail(errorcode, "the program raised error code %d", errorcode);
    if (errorcode != MPI_SUCCESS || !object_is_predefined(handler_of(scope)))
        error_raise(scope, errorcode);
    return MPI_SUCCESS;
}

#define ERRHANDLER_FUNCTIONS(family, KIND, function_type)                                                      \
    int ferry_##family##_create_errhandler(function_type *function, struct errhandler **errhandler)            \
    {                                                                                                          \
        return create((struct errhandler){.kind = (KIND), .function.family = function}, function, errhandler); \
    }                                                                                                          \
    int ferry_##family##_set_errhandler(struct family *object, struct errhandler *errhandler)                  \
    {                                                                                                          \
        return set(scope_of(object), errhandler);                                                              \
    }                                                                                                          \
    int ferry_##family##_get_errhandler(struct family *object, struct errhandler **errhandler)                 \
    {                                                                                                          \
        *errhandler = object_retain(handler_of(scope_of(object)));                                             \
        return MPI_SUCCESS;                                                                                    \
    }                                                                                                          \
    int ferry_##family##_call_errhandler(struct family *object, int errorcode)                                 \
    {                                                                                                          \
        return call(scope_of(object), errorcode);                                                              \
    }

ERRHANDLER_FUNCTIONS(comm, KIND_COMM, MPI_Comm_errhandler_function)
ERRHANDLER_FUNCTIONS(file, KIND_FILE, MPI_File_errhandler_function)
ERRHANDLER_FUNCTIONS(session, KIND_SESSION, MPI_Session_errhandler_function)
ERRHANDLER_FUNCTIONS(win, KIND_WIN, MPI_Win_errhandler_function)

int ferry_errhandler_free(struct errhandler *errhandler)
{
    (void)errhandler;
    return MPI_SUCCESS;
}
