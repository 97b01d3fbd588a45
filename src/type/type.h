/* Datatypes. */
#pragma once
#include "object/arguments.h"
#include "object/scope.h"
#include "type/plan.h"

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

/* How a type is made of others: `count` blocks, each of some elements of one type. Every constructor comes to this. */
struct shape {
    int64_t count;
    int64_t length, shortfall;            /* without `lengths`: of each block, and what the last one lacks of that */
    int64_t first, stride;                /* without `displacements` */
    struct counts lengths, displacements; /* `items` may be NULL */
    struct type *child, **children;       /* one for all blocks, or else one for each */
    bool in_extents;                      /* displacements and bounds count extents of `child`, and not bytes */
    bool is_padded;                       /* the extent is rounded up as a C struct's is */
    bool has_bounds;                      /* `lb` and `extent` replace the natural ones */
    int64_t lb, extent;
};

/* What MPI_Type_get_contents needs beyond the shape. */
struct recipe {
    int combiner;
    bool is_large;      /* made by a large-count call */
    int argument_count; /* of an array or F90 type, in the order of the call */
    int64_t *arguments;
    struct type *oldtype; /* of an array type; the shape keeps it alive */
};

struct type {
    struct scope scope;
    int64_t size, lb, extent, true_lb, true_extent;
    bool committed;
    bool is_contiguous; /* one element is `size` bytes in order, starting at true_lb */
    bool is_dense;      /* any number of elements is; both are known once it is committed */
    bool has_lb_marker, has_ub_marker;
    int alignment, depth;
    struct type *basic; /* the one predefined type that it is made of, or NULL; a named type or pair is its own */
    int64_t scalar_count, external_size;
    struct shape shape; /* owns its arrays and references; of the predefined types, only pairs have blocks */
    struct recipe recipe;
    struct type_plan plan;

    /* Of a predefined type. */
    enum element element;
    enum type_class class;
    int number; /* the same in every process and ABI, and below TYPE_NUMBER_LIMIT */

    /* Made on first use. */
    struct type *external_layout;
    void *description;
    int64_t description_length;
    int64_t serial_index; /* 0, except while a description is being written */
};

enum { TYPE_DEPTH_LIMIT = 4096, TYPE_NUMBER_LIMIT = 1 << 15 };

INTERNAL struct type *const type_byte;

/* Only predefined types have a class. */
static inline bool type_is_integer(const struct type *type)
{
    return type->class == CLASS_C_INTEGER || type->class == CLASS_OTHER_INTEGER;
}

/* Returns NULL for anything but a valid handle. */
static inline struct type *type_from_handle(MPI_Datatype handle)
{
    return handle_find(KIND_TYPE, HANDLE_BITS(handle));
}

/* Returns NULL for a number that no predefined type has. */
struct type *type_from_number(int64_t number);

/* The predefined pair of a value and an index, or NULL where MINLOC could not compare them. */
struct type *type_pair(struct type *value, struct type *index);

/* Makes an uncommitted type, and stores a reference. It copies the shape's arrays and retains its types. */
int type_build(const struct shape *shape, struct type **type);
int type_commit(struct type *type);

/* Both of those. On failure it stores NULL. */
int type_build_committed(const struct shape *shape, struct type **type);

/* Ways to measure a stretch of packed data. A value-index pair is two scalars. */
enum measure { IN_BYTES, IN_SCALARS, IN_EXTERNAL32 };

/* Converts the length of the start of a sequence of elements, rounding down to whole scalars. */
int64_t type_measure(const struct type *type, int64_t amount, enum measure from, enum measure to);
