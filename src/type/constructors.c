/* The calls that make, commit and free derived types, apart from those for arrays. */
#include "generated/types.h"
#include "object/attribute.h"
#include "object/error.h"
#include "type/shape.h"

#include <stdlib.h>

static int construct(int combiner, struct shape shape, struct type **newtype)
{
    int error = type_build(&shape, newtype);
    if (!error)
        type_set_combiner(*newtype, combiner);
    return error;
}

int ferry_type_contiguous(int64_t count, struct type *oldtype, struct type **newtype)
{
    return construct(MPI_COMBINER_CONTIGUOUS, (struct shape){.count = 1, .length = count, .child = oldtype}, newtype);
}

int ferry_type_vector(int64_t count, int64_t blocklength, int64_t stride, struct type *oldtype, struct type **newtype)
{
    struct shape shape = {count, blocklength, .stride = stride, .child = oldtype, .in_extents = true};
    return construct(MPI_COMBINER_VECTOR, shape, newtype);
}

int ferry_type_create_hvector(int64_t count, int64_t blocklength, int64_t stride, struct type *oldtype,
                              struct type **newtype)
{
    struct shape shape = {count, blocklength, .stride = stride, .child = oldtype};
    return construct(MPI_COMBINER_HVECTOR, shape, newtype);
}

int ferry_type_indexed(int64_t count, struct counts lengths, struct counts displacements, struct type *oldtype,
                       struct type **newtype)
{
    struct shape shape = {count, .lengths = lengths, displacements, .child = oldtype, .in_extents = true};
    return construct(MPI_COMBINER_INDEXED, shape, newtype);
}

int ferry_type_create_hindexed(int64_t count, struct counts lengths, struct counts displacements, struct type *oldtype,
                               struct type **newtype)
{
    struct shape shape = {count, .lengths = lengths, displacements, .child = oldtype};
    return construct(MPI_COMBINER_HINDEXED, shape, newtype);
}

int ferry_type_create_indexed_block(int64_t count, int64_t blocklength, struct counts displacements,
                                    struct type *oldtype, struct type **newtype)
{
    struct shape shape = {count, blocklength, .displacements = displacements, .child = oldtype, .in_extents = true};
    return construct(MPI_COMBINER_INDEXED_BLOCK, shape, newtype);
}

int ferry_type_create_hindexed_block(int64_t count, int64_t blocklength, struct counts displacements,
                                     struct type *oldtype, struct type **newtype)
{
    struct shape shape = {count, blocklength, .displacements = displacements, .child = oldtype};
    return construct(MPI_COMBINER_HINDEXED_BLOCK, shape, newtype);
}

int ferry_type_create_struct(int64_t count, struct counts lengths, struct counts displacements,
                             const MPI_Datatype types[], struct type **newtype)
{
    struct type **children = reallocarray(NULL, max64(count, 1), sizeof *children);
    if (!children)
        return fail_for_memory("the datatype");
    int error = MPI_SUCCESS;
    for (int64_t i = 0; i < count && !error; i++)
        if (!(children[i] = type_from_handle(types[i])))
            error = fail(MPI_ERR_TYPE, "array_of_types[%" PRId64 "] is %s", i,
                         types[i] == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL" : "not a datatype, or was freed");
    struct shape shape = {count, .lengths = lengths, displacements, .children = children, .is_padded = true};
    if (!error)
        error = construct(MPI_COMBINER_STRUCT, shape, newtype);
    free(children);
    return error;
}

int ferry_type_create_resized(struct type *oldtype, int64_t lb, int64_t extent, struct type **newtype)
{
    struct shape shape = {.count = 1, .length = 1, .child = oldtype, .has_bounds = true, .lb = lb, .extent = extent};
    return construct(MPI_COMBINER_RESIZED, shape, newtype);
}

int ferry_type_dup(struct type *oldtype, struct type **newtype)
{
    struct type *copy;
    int error = construct(MPI_COMBINER_DUP, (struct shape){.count = 1, .length = 1, .child = oldtype}, &copy);
    if (error)
        return error;
    if (oldtype->committed)
        error = type_commit(copy);
    if (!error)
        error = attributes_copy(&oldtype->scope, &copy->scope);
    if (error) {
        attributes_delete_all(&copy->scope);
        object_release(copy);
        return error;
    }
    *newtype = copy;
    return MPI_SUCCESS;
}

int ferry_type_commit(struct type *datatype)
{
    return type_commit(datatype);
}

int ferry_type_free(struct type *datatype)
{
    if (object_is_predefined(datatype))
        return fail(MPI_ERR_TYPE, "%s cannot be freed", type_label(datatype));
    /* MPI_Type_get_contents hands out the same handle again. */
    return datatype->scope.object.holders > 1 ? MPI_SUCCESS : attributes_delete_all(&datatype->scope);
}
