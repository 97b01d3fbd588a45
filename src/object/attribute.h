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
