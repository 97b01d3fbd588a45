/* Subarrays and distributed arrays. Each dimension is one shape over the faster ones. */
#include "base/memory.h"
#include "generated/types.h"
#include "object/error.h"
#include "type/shape.h"

static int check_array(int ndims, int order)
{
    if (ndims < 1 || ndims > TYPE_DEPTH_LIMIT)
        return fail(MPI_ERR_ARG, "ndims is %d, and must be from 1 to %d", ndims, TYPE_DEPTH_LIMIT);
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return fail(MPI_ERR_ARG, "order is %d, which is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN", order);
    return MPI_SUCCESS;
}

/* Each of `dimensions` has its blocks, and its size as `extent`. */
static int nest(const struct shape *dimensions, int ndims, int order, struct type *oldtype, struct type **newtype)
{
    int error = MPI_SUCCESS;
    *newtype = object_retain(oldtype);
    for (int i = 0; i < ndims && !error; i++) {
        struct shape shape = dimensions[order == MPI_ORDER_C ? ndims - 1 - i : i];
        shape.child = *newtype;
        shape.in_extents = shape.has_bounds = true;
        error = type_build(&shape, newtype);
        object_release(shape.child);
    }
    return error;
}

static void start_recipe(struct type *type, int combiner, struct type *oldtype, int argument_count)
{
    type_set_combiner(type, combiner);
    type->recipe.oldtype = oldtype;
    type->recipe.arguments = must_allocate(argument_count * sizeof *type->recipe.arguments);
}

static void record(struct type *type, struct counts values, int count)
{
    for (int i = 0; i < count; i++)
        type->recipe.arguments[type->recipe.argument_count++] = counts_at(values, i);
}

static void record_ints(struct type *type, const int *values, int count)
{
    record(type, (struct counts){values, false}, count);
}

int ferry_type_create_subarray(int ndims, struct counts sizes, struct counts subsizes, struct counts starts, int order,
                               struct type *oldtype, struct type **newtype)
{
    int error = check_array(ndims, order);
    if (error)
        return error;
    struct shape *dimensions = must_allocate(ndims * sizeof *dimensions);
    for (int i = 0; i < ndims && !error; i++) {
        int64_t size = counts_at(sizes, i), subsize = counts_at(subsizes, i), start = counts_at(starts, i);
        if (size < 0 || subsize < 0 || start < 0 || start > size - subsize)
            error =
                fail(MPI_ERR_ARG,
                     "in dimension %d, a subsize of %" PRId64 " from start %" PRId64 " does not fit a size of %" PRId64,
                     i, subsize, start, size);
        dimensions[i] = (struct shape){.count = 1, .length = subsize, .first = start, .extent = size};
    }
    if (!error)
        error = nest(dimensions, ndims, order, oldtype, newtype);
    free(dimensions);
    if (error)
        return error;
    start_recipe(*newtype, MPI_COMBINER_SUBARRAY, oldtype, 3 * ndims + 2);
    record_ints(*newtype, &ndims, 1);
    record(*newtype, sizes, ndims);
    record(*newtype, subsizes, ndims);
    record(*newtype, starts, ndims);
    record_ints(*newtype, &order, 1);
    return MPI_SUCCESS;
}

static int64_t divide_up(int64_t value, int64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

/* Finds the length of the blocks that a dimension is dealt out in. */
static int find_block(int dimension, int64_t size, int distribution, int argument, int processes, int64_t *block)
{
    bool is_default = argument == MPI_DISTRIBUTE_DFLT_DARG;
    if (size < 0)
        return fail(MPI_ERR_ARG, "array_of_gsizes[%d] is %" PRId64 ", which is negative", dimension, size);
    if (distribution == MPI_DISTRIBUTE_NONE)
        *block = size;
    else if (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC)
        return fail(MPI_ERR_ARG, "array_of_distribs[%d] is %d, which is no distribution", dimension, distribution);
    else if (!is_default && argument < 1)
        return fail(MPI_ERR_ARG, "array_of_dargs[%d] is %d, and must be positive", dimension, argument);
    else if (distribution == MPI_DISTRIBUTE_CYCLIC)
        *block = is_default ? 1 : argument;
    else if (is_default || argument >= divide_up(size, processes))
        *block = is_default ? divide_up(size, processes) : argument;
    else
        return fail(MPI_ERR_ARG, "in dimension %d, %d blocks of %d do not cover a size of %" PRId64, dimension,
                    processes, argument, size);
    return MPI_SUCCESS;
}

static struct shape deal(int64_t size, int64_t block, int processes, int coordinate)
{
    struct shape shape = {.length = block, .extent = size};
    int64_t blocks = size > 0 ? divide_up(size, block) : 0;
    if (coordinate >= blocks)
        return shape;
    shape.count = divide_up(blocks - coordinate, processes);
    shape.first = coordinate * block;
    shape.stride = shape.count > 1 ? processes * block : 0;
    shape.shortfall = max64(block - (size - shape_displacement(&shape, shape.count - 1)), 0);
    return shape;
}

static int check_grid(int size, int rank, int ndims, const int psizes[])
{
    int64_t processes = 1;
    if (rank < 0 || rank >= size)
        return fail(MPI_ERR_ARG, "rank is %d, which is not in a grid of size %d", rank, size);
    for (int i = 0; i < ndims && processes <= size; i++) {
        if (psizes[i] < 1)
            return fail(MPI_ERR_ARG, "array_of_psizes[%d] is %d, and must be positive", i, psizes[i]);
        processes *= psizes[i];
    }
    return processes == size ? MPI_SUCCESS : fail(MPI_ERR_ARG, "the product of array_of_psizes is not size, %d", size);
}

int ferry_type_create_darray(int size, int rank, int ndims, struct counts gsizes, const int distribs[],
                             const int dargs[], const int psizes[], int order, struct type *oldtype,
                             struct type **newtype)
{
    int error = check_array(ndims, order);
    if (error || (error = check_grid(size, rank, ndims, psizes)))
        return error;
    struct shape *dimensions = must_allocate(ndims * sizeof *dimensions);
    /* The grid of processes is in row-major order, whatever the array's is. */
    for (int i = ndims - 1, rest = rank; i >= 0 && !error; rest /= psizes[i--]) {
        int64_t block = 1;
        if (!(error = find_block(i, counts_at(gsizes, i), distribs[i], dargs[i], psizes[i], &block)))
            dimensions[i] = deal(counts_at(gsizes, i), block, psizes[i], rest % psizes[i]);
    }
    if (!error)
        error = nest(dimensions, ndims, order, oldtype, newtype);
    free(dimensions);
    if (error)
        return error;
    start_recipe(*newtype, MPI_COMBINER_DARRAY, oldtype, 4 * ndims + 4);
    record_ints(*newtype, (int[]){size, rank, ndims}, 3);
    record(*newtype, gsizes, ndims);
    record_ints(*newtype, distribs, ndims);
    record_ints(*newtype, dargs, ndims);
    record_ints(*newtype, psizes, ndims);
    record_ints(*newtype, &order, 1);
    return MPI_SUCCESS;
}
