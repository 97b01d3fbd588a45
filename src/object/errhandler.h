/* Error handlers. */
#pragma once
#include "object/error.h"

struct errhandler {
    struct object object;
    enum kind kind; /* of the objects that it may be set on, or KIND_COUNT for all */
    union {
        MPI_Comm_errhandler_function *comm;
        MPI_File_errhandler_function *file;
        MPI_Session_errhandler_function *session;
        MPI_Win_errhandler_function *win;
    } function;
    void *wrapped; /* the user's function, where `function` is a go-between */
};

INTERNAL struct errhandler errors_are_fatal, errors_abort, errors_return;

/* Sends the error that the current call is about to return to this object's handler, and not to the call's own. */
void error_blame(struct scope *scope);

/* Runs the handler that is responsible for an error. `scope` is NULL for a call that concerns no object. One
 * with no references stands for an object that the call was to make. Returns the code for the call to return,
 * which a file's handler may change. */
int error_raise(struct scope *scope, int error);

int errhandler_check(const struct errhandler *errhandler, enum kind kind);
