/* The system calls on a file. Any may block for long, so all are called without the lock. They return an error class,
 * explained with the path and the system's reason. */
#pragma once
#include "base/lock.h"

#include <sys/types.h>

enum io_direction { READING, WRITING };

struct storage {
    int fd;
    char *path;
    size_t given_at;          /* where the name that the user gave starts in `path` */
    bool is_local;            /* on this host's own disks or in its memory, where small calls are cheap */
    pthread_mutex_t in_range; /* a record lock keeps out other processes, and this the other threads */
};

/* Evaluates an expression that gives an error class, with the lock released. */
#define UNLOCKED(expression)                            \
    ({                                                  \
        struct callback_frame frame = callback_begin(); \
        int unlocked_error = (expression);              \
        callback_end(frame);                            \
        unlocked_error;                                 \
    })

/* These two touch no file. */
void storage_init(struct storage *storage, const char *name);
void storage_clear(struct storage *storage);

int storage_open(struct storage *storage, int flags, mode_t permissions);
int storage_close(struct storage *storage);
int storage_delete(const struct storage *storage);
int storage_sync(const struct storage *storage);

int storage_size(const struct storage *storage, int64_t *size);
int storage_resize(const struct storage *storage, int64_t size);
int storage_reserve(const struct storage *storage, int64_t size);

/* Adds what it moved to `moved`. That is less than `bytes` only on failure, or where a read meets the end. */
int storage_move(const struct storage *storage, enum io_direction direction, void *data, int64_t bytes, int64_t offset,
                 int64_t *moved);

/* For atomic mode. */
int storage_lock(struct storage *storage, enum io_direction direction, int64_t start, int64_t end);
int storage_unlock(struct storage *storage);
