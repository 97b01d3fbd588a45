/* The forms in which arguments reach the ferry_ functions. */
#pragma once
#include "base/compiler.h"

#include <mpi.h>
#include <string.h>

struct comm;
struct errhandler;
struct file;
struct group;
struct info;
struct message;
struct op;
struct request;
struct session;
struct type;
struct win;

/* The user's array of counts or displacements, in either width. */
struct counts {
    const void *items;
    bool is_wide;
};

static inline int64_t counts_at(struct counts counts, int64_t index)
{
    return counts.is_wide ? ((const int64_t *)counts.items)[index] : ((const int *)counts.items)[index];
}

enum coll_form { COLL_BLOCKING, COLL_NONBLOCKING, COLL_PERSISTENT };

/* Fills the user's string of `size` bytes, cutting `text` short if need be. Returns the length that it stored. */
static inline int copy_text(char *to, size_t size, const char *text)
{
    size_t length = min64((int64_t)strlen(text), (int64_t)size - 1);
    memcpy(to, text, length);
    to[length] = '\0';
    return (int)length;
}
