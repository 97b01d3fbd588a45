/* Fortran's strings are padded with blanks, and their lengths follow the last argument. */
#pragma once
#include "base/compiler.h"

/* The caller frees these. */
char *string_from(const char *text, size_t length, bool trims_start);
char *string_room(int length);

void string_to(char *text, size_t length, const char *string);

/* The arrays of MPI_Comm_spawn and MPI_Comm_spawn_multiple, for `count` commands. Each may return NULL. */
char **commands_from(const char *commands, size_t length, int count);
char **arguments_from(const char *arguments, size_t length, int count);
char ***argument_table_from(const char *table, size_t length, int count);

void strings_free(char **strings);
void argument_table_free(char ***table);
