/* Attributes that users cache on communicators, datatypes and windows. */
#pragma once
#include "object/scope.h"

int attribute_get(struct scope *scope, int keyval, void **value, int *is_found);

/* Sets a predefined attribute, such as MPI_WIN_BASE, which the user can only read. */
void attribute_preset(struct scope *scope, int keyval, void *value);

/* These run the user's callbacks, and stop at the first that fails. */
int attributes_copy(struct scope *from, struct scope *to);
int attributes_delete_all(struct scope *scope);

/* Drops whatever is left, with no callback. */
void attributes_discard(struct scope *scope);

/* Fortran's attributes are integers. C gets a pointer to one. */
void attribute_mark_integer(struct scope *scope, int keyval);
bool attribute_is_integer(struct scope *scope, int keyval);

/* These call a keyval's callbacks that are written in another language. Their arguments are MPICH's. */
typedef int copy_proxy(void *callback, int handle, int keyval, void *extra_state, int is_integer, void *value,
                       void **copy, int *keeps);
typedef int delete_proxy(void *callback, int handle, int keyval, int is_integer, void *value, void *extra_state);
void keyval_set_proxies(int keyval, copy_proxy *copy, delete_proxy *delete);

/* Whether a keyval is a user's, and not predefined. */
static inline bool keyval_is_made(int keyval)
{
    return (uint32_t)keyval >= MADE_HANDLE(0, 0, 0);
}
