/* Cartesian topologies. Ranks keep their order, in which the last dimension varies fastest. */
#include "base/memory.h"
#include "comm/create.h"
#include "comm/topology.h"
#include "generated/topology.h"
#include "object/error.h"

/* The distance in ranks between neighbours along a dimension. */
static int stride_of(const struct topology *grid, int dimension)
{
    int stride = 1;
    for (int later = dimension + 1; later < grid->grid.dimension_count; later++)
        stride *= grid->grid.sizes[later];
    return stride;
}

/* Returns -1 for a coordinate that is off the grid. */
static int wrap(const struct topology *grid, int dimension, int64_t coordinate)
{
    int size = grid->grid.sizes[dimension];
    if (grid->grid.is_periodic[dimension])
        return (int)((coordinate % size + size) % size);
    return coordinate >= 0 && coordinate < size ? (int)coordinate : -1;
}

static int shifted(const struct topology *grid, int rank, int dimension, int64_t distance)
{
    int stride = stride_of(grid, dimension), from = rank / stride % grid->grid.sizes[dimension];
    int to = wrap(grid, dimension, from + distance);
    return to < 0 ? MPI_PROC_NULL : rank + (to - from) * stride;
}

static bool is_kept(const int *kept, int dimension)
{
    return !kept || kept[dimension];
}

/* Makes a grid of the dimensions that are `kept`, or of all with NULL. */
static struct topology *grid_create(int count, const int *sizes, const int *periods, const int *kept)
{
    struct topology *grid = topology_create(MPI_CART, 4 * (int64_t)count);
    if (!grid)
        return NULL;
    int *next = grid->storage;
    grid->grid.sizes = topology_store(&next, NULL, count);
    grid->grid.is_periodic = topology_store(&next, NULL, count);
    grid->sources = grid->destinations = next;
    for (int i = 0; i < count; i++)
        if (is_kept(kept, i)) {
            grid->grid.sizes[grid->grid.dimension_count] = sizes[i];
            grid->grid.is_periodic[grid->grid.dimension_count++] = periods[i] != 0;
        }
    return grid;
}

static struct comm *attach(struct comm *comm, struct topology *grid)
{
    comm->topology = grid;
    comm->indegree = comm->outdegree = 2 * grid->grid.dimension_count;
    for (int i = 0; i < comm->indegree; i++)
        grid->sources[i] = shifted(grid, comm->rank, i / 2, i % 2 ? 1 : -1);
    return comm;
}

static int count_ranks(const struct comm *comm, int ndims, const int dims[], int *count)
{
    int64_t product = 1;
    if (ndims < 0)
        return fail(MPI_ERR_DIMS, "ndims is %d, which is negative", ndims);
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0)
            return fail(MPI_ERR_DIMS, "dims[%d] is %d, which is negative", i, dims[i]);
        product = min64(product * dims[i], INT32_MAX);
    }
    if (product > comm->local->size)
        return fail(MPI_ERR_ARG, "dims make a grid of %s%" PRId64 " ranks, but %s has %d",
                    product == INT32_MAX ? "at least " : "", product, comm_label(comm), comm->local->size);
    *count = (int)product;
    return MPI_SUCCESS;
}

int ferry_cart_create(struct comm *comm_old, int ndims, const int dims[], const int periods[], int reorder,
                      struct comm **comm_cart)
{
    (void)reorder;
    uint64_t context = context_derive(comm_old, 0);
    int size = 0, error = count_ranks(comm_old, ndims, dims, &size);
    if (comm_old->rank >= size)
        return error;
    struct topology *grid = grid_create(ndims, dims, periods, NULL);
    if (!grid)
        return MPI_ERR_NO_MEM;
    *comm_cart = attach(comm_adopt_group(group_select(comm_old->local, NULL, size), context, comm_old), grid);
    return MPI_SUCCESS;
}

int ferry_cart_map(struct comm *comm, int ndims, const int dims[], const int periods[], int *newrank)
{
    (void)periods;
    int size = 0, error = count_ranks(comm, ndims, dims, &size);
    *newrank = comm->rank < size ? comm->rank : MPI_UNDEFINED;
    return error;
}

/* The rank in the whole grid of a member of the slice that `rank` is in. */
static int slice_member(const struct topology *grid, const int kept[], int rank, int member)
{
    int result = 0, stride = 1;
    for (int i = grid->grid.dimension_count - 1; i >= 0; i--) {
        int size = grid->grid.sizes[i];
        result += (is_kept(kept, i) ? member : rank / stride) % size * stride;
        member /= is_kept(kept, i) ? size : 1;
        stride *= size;
    }
    return result;
}

int ferry_cart_sub(struct comm *comm, const int remain_dims[], struct comm **newcomm)
{
    if (topology_check(comm, MPI_CART))
        return MPI_ERR_TOPOLOGY;
    const struct topology *whole = comm->topology;
    if (!remain_dims && whole->grid.dimension_count > 0)
        return fail(MPI_ERR_ARG, "remain_dims is NULL");
    uint64_t context = context_derive(comm, slice_member(whole, remain_dims, comm->rank, 0));
    struct topology *slice =
        grid_create(whole->grid.dimension_count, whole->grid.sizes, whole->grid.is_periodic, remain_dims);
    if (!slice)
        return MPI_ERR_NO_MEM;
    int size = stride_of(slice, -1), *ranks = must_allocate(size * sizeof(int));
    for (int member = 0; member < size; member++)
        ranks[member] = slice_member(whole, remain_dims, comm->rank, member);
    *newcomm = attach(comm_adopt_group(group_select(comm->local, ranks, size), context, comm), slice);
    free(ranks);
    return MPI_SUCCESS;
}

int ferry_cartdim_get(struct comm *comm, int *ndims)
{
    if (topology_check(comm, MPI_CART))
        return MPI_ERR_TOPOLOGY;
    *ndims = comm->topology->grid.dimension_count;
    return MPI_SUCCESS;
}

int ferry_cart_coords(struct comm *comm, int rank, int maxdims, int coords[])
{
    if (topology_check(comm, MPI_CART))
        return MPI_ERR_TOPOLOGY;
    const struct topology *grid = comm->topology;
    if (rank < 0 || rank >= comm->local->size)
        return fail(MPI_ERR_RANK, "rank is %d, but the grid has ranks 0 to %d", rank, comm->local->size - 1);
    if (maxdims < grid->grid.dimension_count)
        return fail(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", maxdims, grid->grid.dimension_count);
    for (int i = grid->grid.dimension_count - 1; i >= 0; i--) {
        coords[i] = rank % grid->grid.sizes[i];
        rank /= grid->grid.sizes[i];
    }
    return MPI_SUCCESS;
}

int ferry_cart_get(struct comm *comm, int maxdims, int dims[], int periods[], int coords[])
{
    int error = ferry_cart_coords(comm, comm->rank, maxdims, coords);
    if (error)
        return error;
    const struct topology *grid = comm->topology;
    topology_copy_out(dims, maxdims, grid->grid.sizes, grid->grid.dimension_count);
    topology_copy_out(periods, maxdims, grid->grid.is_periodic, grid->grid.dimension_count);
    return MPI_SUCCESS;
}

int ferry_cart_rank(struct comm *comm, const int coords[], int *rank)
{
    if (topology_check(comm, MPI_CART))
        return MPI_ERR_TOPOLOGY;
    const struct topology *grid = comm->topology;
    int result = 0;
    if (!coords && grid->grid.dimension_count > 0)
        return fail(MPI_ERR_ARG, "coords is NULL");
    for (int i = 0; i < grid->grid.dimension_count; i++) {
        int coordinate = wrap(grid, i, coords[i]);
        if (coordinate < 0)
            return fail(MPI_ERR_ARG, "coords[%d] is %d, but that dimension runs from 0 to %d and is not periodic", i,
                        coords[i], grid->grid.sizes[i] - 1);
        result = result * grid->grid.sizes[i] + coordinate;
    }
    *rank = result;
    return MPI_SUCCESS;
}

int ferry_cart_shift(struct comm *comm, int direction, int disp, int *rank_source, int *rank_dest)
{
    if (topology_check(comm, MPI_CART))
        return MPI_ERR_TOPOLOGY;
    const struct topology *grid = comm->topology;
    if (direction < 0 || direction >= grid->grid.dimension_count)
        return fail(MPI_ERR_ARG, "direction is %d, but the grid has %d dimensions", direction,
                    grid->grid.dimension_count);
    *rank_source = shifted(grid, comm->rank, direction, -(int64_t)disp);
    *rank_dest = shifted(grid, comm->rank, direction, disp);
    return MPI_SUCCESS;
}
