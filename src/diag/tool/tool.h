/* What the parts of the MPI_T interface share. Its handles are numbers in a registry, so a wrong one is caught. */
#pragma once
#include "base/registry.h"
#include "object/arguments.h"

/* Whether MPI_T_init_thread has been called more often than MPI_T_finalize. */
bool tool_is_initialized(void);

/* Returns the error for an index into `count` things, if any. */
int tool_check_index(int index, int count);

/* Finds the index for which `name_of` gives `name`. */
int tool_find_name(const char *name, const char *(*name_of)(int index), int count, int *index);

/* Returns a string by MPI_T's convention: `length` holds the room, and gets the length with the terminator. */
void tool_copy_text(char *to, int *length, const char *text);

/* Any of MPI_T's results may be NULL. */
#define TOOL_RETURN(place, value) ((place) ? (void)(*(place) = (value)) : (void)0)

static inline int tool_return_count(int *place, int count)
{
    TOOL_RETURN(place, count);
    return tool_check_index(0, 1);
}

/* Never NULL, and never MPI_T_PVAR_ALL_HANDLES. */
void *tool_handle_add(struct registry *registry, void *item);
void *tool_handle_find(const struct registry *registry, const void *handle);
void tool_handle_remove(struct registry *registry, const void *handle);

/* The error for a handle that was not found. */
static inline int tool_bad_handle(int error)
{
    return tool_is_initialized() ? error : MPI_T_ERR_NOT_INITIALIZED;
}

/* A new, empty info object for the user. */
MPI_Info tool_new_info(void);
