/* The hints that Ferry acts on. docs/files.md describes them. */
#pragma once
#include "object/arguments.h"

enum buffering { BUFFERING_AUTOMATIC, BUFFERING_ALWAYS, BUFFERING_NEVER };

/* Alike on all ranks. */
struct file_hints {
    int64_t window_bytes;
    int32_t aggregators;
    int32_t permissions;  /* of a new file */
    int32_t buffering[2]; /* for reading and for writing */
};

/* Sets the defaults, which suit the file system once the file is open. */
void file_hints_init(struct file *file);

/* Collective: rank 0's hints hold for all. `info` may be NULL. */
int file_hints_update(struct file *file, const struct info *info);

int file_hints_permissions(const struct info *info);
