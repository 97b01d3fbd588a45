/* Datatypes. */
#pragma once
#include "object/scope.h"

/* What the reduction kernels see. */
enum element {
    ELEMENT_NONE,
#define ELEMENT(name, ...) ELEMENT_##name,
#include "type/elements.def"
    ELEMENT_COUNT
};

/* The standard's classes of predefined types, which decide the operations that fit. */
enum type_class {
    CLASS_NONE,
    CLASS_C_INTEGER,
    CLASS_OTHER_INTEGER,
    CLASS_FLOATING,
    CLASS_COMPLEX,
    CLASS_LOGICAL,
    CLASS_BYTE,
    CLASS_PAIR,
};

struct type {
    struct scope scope;
    int64_t size, lb, extent, true_lb, true_extent;
    bool committed;
    bool is_contiguous; /* one element is `size` bytes in order, starting at true_lb */
    bool is_dense;      /* any number of elements is */
    enum element element;
    enum type_class class;
    int value_size, index_offset; /* of a value-index pair */
};

INTERNAL struct type *const type_byte;

/* Returns NULL for anything but a valid handle. */
static inline struct type *type_from_handle(MPI_Datatype handle)
{
    return handle_find(KIND_TYPE, HANDLE_BITS(handle));
}

/* Allocates room for `count` elements as they lie in a user's buffer. Returns the block to free, or NULL if memory
 * has run out, and sets `buffer` to the address to use with the type. */
void *type_allocate(const struct type *type, int64_t count, void **buffer);
