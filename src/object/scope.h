/* What communicators, windows, files, sessions and datatypes have in common. */
#pragma once
#include "object/object.h"

struct scope {
    struct object object;
    enum kind kind;
    bool has_chosen_errhandler;
    struct errhandler *errhandler; /* a reference; NULL stands for MPI_ERRORS_ARE_FATAL */
    struct attribute *attributes;  /* the newest first */
    const char *name;              /* NULL, a constant, or own_name */
    char *own_name;
};

/* Holds the error handler of MPI_FILE_NULL. */
INTERNAL struct scope default_file_scope;

/* Takes its own reference to `errhandler`, which may be NULL. */
void scope_init(struct scope *scope, enum kind kind, struct errhandler *errhandler,
                void (*destroy)(struct object *object));

/* Frees what the scope owns. The attributes' callbacks have run before, in attributes_delete_all. */
void scope_clear(struct scope *scope);
