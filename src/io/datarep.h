/* Data representations: how values are stored in a file. These may run a user's callbacks. */
#pragma once
#include "io/storage.h"
#include "type/type.h"

struct datarep {
    const char *name;
    enum { DATAREP_NATIVE, DATAREP_EXTERNAL32, DATAREP_USER } kind;
    /* A user's. Each direction has a function of at most one width. */
    MPI_Datarep_conversion_function *convert[2];
    MPI_Datarep_conversion_function_c *convert_large[2];
    MPI_Datarep_extent_function *extent;
    void *state;
    const struct datarep *next;
};

INTERNAL const struct datarep datarep_native;

int datarep_find(const char *name, const struct datarep **datarep);

static inline bool datarep_converts(const struct datarep *datarep, enum io_direction direction)
{
    return datarep->kind == DATAREP_EXTERNAL32 || datarep->convert[direction] || datarep->convert_large[direction];
}

/* The bytes that one element takes in the file. */
int datarep_size(const struct datarep *datarep, struct type *type, int64_t *size);

/* Stores a reference to a type with the shape that `type` has in the file. */
int datarep_layout(const struct datarep *datarep, struct type *type, struct type **layout);

int datarep_encode(const struct datarep *datarep, void *buffer, int64_t count, struct type *type, char *encoded);

/* Converts the whole values among `*bytes`, and stores there how many bytes they have in memory. */
int datarep_decode(const struct datarep *datarep, void *buffer, struct type *type, char *encoded, int64_t *bytes);
