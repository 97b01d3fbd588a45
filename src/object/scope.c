#include "object/scope.h"

#include "base/memory.h"
#include "generated/attributes.h"
#include "object/attribute.h"

void scope_init(struct scope *scope, enum kind kind, struct errhandler *errhandler,
                void (*destroy)(struct object *object))
{
    *scope = (struct scope){.kind = kind, .errhandler = errhandler ? object_retain(errhandler) : NULL};
    object_init(&scope->object, destroy);
}

void scope_clear(struct scope *scope)
{
    attributes_discard(scope);
    object_release(scope->errhandler);
    free(scope->own_name);
}

static int set_name(void *object, const char *name)
{
    struct scope *scope = object;
    size_t length = strnlen(name, MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    free(scope->own_name);
    scope->name = scope->own_name = memcpy(must_allocate(length + 1), name, length);
    return MPI_SUCCESS;
}

static int get_name(const void *object, const char *null_name, char *name, int *length)
{
    const struct scope *scope = object;
    const char *text = scope ? scope->name : null_name;
    *length = copy_text(name, MPI_MAX_OBJECT_NAME, text ? text : "");
    return MPI_SUCCESS;
}

#define NAME_FUNCTIONS(family, null)                                              \
    int ferry_##family##_set_name(struct family *object, const char *name)        \
    {                                                                             \
        return set_name(object, name);                                            \
    }                                                                             \
    int ferry_##family##_get_name(struct family *object, char *name, int *length) \
    {                                                                             \
        return get_name(object, #null, name, length);                             \
    }

NAME_FUNCTIONS(comm, MPI_COMM_NULL)
NAME_FUNCTIONS(type, MPI_DATATYPE_NULL)
NAME_FUNCTIONS(win, MPI_WIN_NULL)
