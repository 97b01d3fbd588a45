/* The shared file pointer, in etypes. It lives in a window, so it needs no side file and no lock on the file. */
#pragma once
#include "io/file.h"

/* Collective. It starts at rank 0's individual pointer. */
int shared_pointer_create(struct file *file);
int shared_pointer_free(struct file *file);

/* Moves the pointer on, and tells where it was. */
int shared_pointer_add(struct file *file, int64_t etypes, int64_t *before);

/* Collective: the same, as though the ranks took turns. */
int shared_pointer_add_in_order(struct file *file, int64_t etypes, int64_t *before);

/* Rank 0 stores the value. The caller keeps the others away meanwhile. */
int shared_pointer_set(struct file *file, int64_t value);
