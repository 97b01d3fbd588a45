/* One read or write, from its arguments to its status. */
#pragma once
#include "io/file.h"
#include "object/arguments.h"

/* Where an access starts. */
enum origin { AT_OFFSET, AT_POINTER, AT_SHARED_POINTER };

struct access {
    /* What the call asks for. A collective access at the shared pointer is an ordered one. */
    struct file *file;
    enum io_direction direction;
    enum origin origin;
    bool is_collective, is_nonblocking;
    int64_t offset;
    void *buffer;
    int64_t count;
    struct type *type;

    const struct datarep *datarep;
    struct span positions;   /* in the view; empty after an error */
    struct cursor memory;    /* the bytes as the file has them */
    char *converted;         /* holds those, where the user's buffer has another representation */
    bool converts_in_pieces; /* to or from external32, on the way; neither of those two is then used */
    int64_t moved;
    int error;
};

int access_now(struct access access, MPI_Status *status);
int access_start(struct access access, struct request **request);

/* Split collectives. */
int access_begin(struct access access);
int access_end(struct file *file, enum io_direction direction, MPI_Status *status);

/* Finds the positions of `bytes` at an offset in etypes, or explains why there are none. */
int access_locate(const struct file *file, int64_t offset, int64_t bytes, struct span *positions);

/* A cursor at the data that belongs at `position` in the view. */
static inline struct cursor access_memory_at(const struct access *access, int64_t position)
{
    struct cursor cursor = access->memory;
    cursor.position = position - access->positions.start;
    return cursor;
}

/* Whether aggregators might move its data. */
bool access_may_gather(const struct access *access);

/* These carry an access out. */
int access_independently(struct access *access);
int access_collectively(struct access *access);
