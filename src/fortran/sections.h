/* Array sections as buffers, for mpi_f08.
 *
 * MPI treats a section as if its elements lay side by side. Where one count and one type describe the data, and each
 * element of the section holds whole items of the type, a datatype reaches them in place. Otherwise the call works on
 * a packed copy, which is stored back when the operation completes. */
#pragma once
#include "object/object.h"

enum { MAX_RANK = 15 };

/* How gfortran passes an array of assumed rank, since version 8. Only `rank` dimensions are there. */
struct descriptor {
    char *base;
    size_t offset, element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the bytes in a stride of 1 */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[MAX_RANK];
};

struct section {
    char *base;
    int64_t element_bytes;
    int rank;
    int64_t extents[MAX_RANK], strides[MAX_RANK]; /* strides are in bytes */
    bool is_written;
    char *copy;        /* or NULL */
    MPI_Datatype type; /* or MPI_DATATYPE_NULL */
};

/* The buffers of one call that are not contiguous. It is allocated when the first turns up. */
struct sections {
    int error;
    const char *problem;
    int count;
    struct section items[2];
};

/* These return the address to pass. */
void *section_as_block(struct sections **sections, const struct descriptor *array);
void *section_as_copy(struct sections **sections, const struct descriptor *array, bool is_written);
void *section_as_type(struct sections **sections, const struct descriptor *array, bool is_written, int64_t *count,
                      MPI_Datatype *type, bool may_copy);

static inline bool sections_are_refused(const struct sections *sections)
{
    return sections && sections->error;
}

/* Raises the error on the given object. */
int sections_refuse(const struct sections *sections, const char *call, enum kind kind, MPI_Fint handle);

/* Follows the call. `request` is NULL, or the one that it made. */
void sections_end(struct sections *sections, int error, const MPI_Fint *request);
