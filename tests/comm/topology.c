// run: 7
#include "check.h"

#include <limits.h>

/* The least difference between the largest and the smallest of `count` factors. */
static int least_spread(int number, int count, int largest, int smallest)
{
    int least = count == 0 && number == 1 ? largest - smallest : INT_MAX;
    for (int factor = 1; count > 0 && factor <= number; factor++)
        if (number % factor == 0) {
            int spread = least_spread(number / factor, count - 1, factor > largest ? factor : largest,
                                      factor < smallest ? factor : smallest);
            least = spread < least ? spread : least;
        }
    return least;
}

static void dims_are_as_close_as_can_be(void)
{
    for (int number = 1 + rank; number < 400; number += ranks)
        for (int count = 1; count <= 4; count++) {
            int dims[4] = {0}, product = 1;
            MPI_Dims_create(number, count, dims);
            for (int i = 0; i < count; product *= dims[i++])
                CHECK(i == 0 || dims[i] <= dims[i - 1]);
            CHECK_EQUAL(product, number);
            CHECK_EQUAL(dims[0] - dims[count - 1], least_spread(number, count, 0, INT_MAX));
        }
    int partly[] = {0, 3, 0}, many[40] = {0};
    MPI_Dims_create(24, 3, partly);
    CHECK(partly[0] == 4 && partly[1] == 3 && partly[2] == 2);
    MPI_Dims_create(2095133040, LENGTH(many), many);
    CHECK(many[0] == 19 && many[13] == 2 && many[14] == 1 && many[39] == 1);
}

static void grid(void)
{
    MPI_Comm cart, copy, column;
    int dims[2], periods[2], coords[2], below, above, found, sum;
    MPI_Cart_create(WORLD, 2, (int[]){2, 3}, (int[]){false, true}, true, &cart);
    CHECK_EQUAL(cart == MPI_COMM_NULL, rank >= 6);
    if (rank >= 6)
        return;
    MPI_Comm_dup(cart, &copy);
    MPI_Comm_free(&cart);
    MPI_Cart_get(copy, 2, dims, periods, coords);
    CHECK(dims[0] == 2 && dims[1] == 3 && !periods[0] && periods[1] && coords[0] == rank / 3 && coords[1] == rank % 3);
    MPI_Cart_shift(copy, 0, 1, &below, &above);
    CHECK(below == (rank < 3 ? MPI_PROC_NULL : rank - 3) && above == (rank < 3 ? rank + 3 : MPI_PROC_NULL));
    MPI_Cart_shift(copy, 1, INT_MIN, &below, &above);
    CHECK_EQUAL(above, rank / 3 * 3 + (rank + 1) % 3);
    MPI_Cart_rank(copy, (int[]){1, -1}, &found);
    CHECK_EQUAL(found, 5);
    MPI_Cart_sub(copy, (int[]){true, false}, &column);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, column);
    CHECK_EQUAL(sum, 2 * (rank % 3) + 3);
    MPI_Cart_sub(column, (int[]){false}, &cart);
    MPI_Cartdim_get(cart, &found);
    MPI_Comm_size(cart, &sum);
    CHECK(found == 0 && sum == 1);
    MPI_Comm_free(&cart);
    MPI_Comm_free(&column);
    MPI_Comm_free(&copy);
}

static void graph(void)
{
    MPI_Comm star;
    int kind, count, neighbours[3] = {-1, -1, -1};
    MPI_Graph_create(WORLD, 3, (int[]){2, 3, 4}, (int[]){2, 1, 0, 0}, false, &star);
    CHECK_EQUAL(star == MPI_COMM_NULL, rank >= 3);
    if (rank >= 3)
        return;
    MPI_Topo_test(star, &kind);
    MPI_Graph_neighbors_count(star, 2, &count);
    MPI_Graph_neighbors(star, 0, 3, neighbours);
    CHECK(kind == MPI_GRAPH && count == 1 && neighbours[0] == 2 && neighbours[1] == 1 && neighbours[2] == -1);
    MPI_Comm_free(&star);
}

static void check_ring(MPI_Comm ring)
{
    int in, out, is_weighted, source, destination, weights[2];
    MPI_Dist_graph_neighbors_count(ring, &in, &out, &is_weighted);
    CHECK(in == 1 && out == 1 && is_weighted);
    MPI_Dist_graph_neighbors(ring, 1, &source, &weights[0], 1, &destination, &weights[1]);
    CHECK(source == (rank + ranks - 1) % ranks && destination == (rank + 1) % ranks);
    CHECK(weights[0] == 10 + source && weights[1] == 10 + rank);
    MPI_Comm_free(&ring);
}

static void distributed_graph(void)
{
    MPI_Comm ring;
    int before = (rank + ranks - 1) % ranks, after = (rank + 1) % ranks, far = (rank + 3) % ranks;
    MPI_Dist_graph_create_adjacent(WORLD, 1, &before, &(int){10 + before}, 1, &after, &(int){10 + rank}, MPI_INFO_NULL,
                                   false, &ring);
    check_ring(ring);
    MPI_Dist_graph_create(WORLD, 1, &far, &(int){1}, &(int){(far + 1) % ranks}, &(int){10 + far}, MPI_INFO_NULL, true,
                          &ring);
    check_ring(ring);
}

static void bad_input(void)
{
    MPI_Comm comm;
    int number;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Cart_create(WORLD, 2, (int[]){INT_MAX, INT_MAX}, (int[]){0, 0}, 0, &comm), MPI_ERR_ARG, "at least");
    CHECK_ERROR(MPI_Cartdim_get(WORLD, &number), MPI_ERR_TOPOLOGY, "no Cartesian topology");
    CHECK_ERROR(MPI_Dims_create(7, 2, (int[]){2, 0}), MPI_ERR_DIMS, "no multiple");
    CHECK_ERROR(MPI_Graph_create(WORLD, 2, (int[]){1, 2}, (int[]){1, 2}, 0, &comm), MPI_ERR_ARG, "edges[1] is 2");
    CHECK_ERROR(MPI_Dist_graph_create(WORLD, 1, &rank, &(int){1}, &ranks, &rank, MPI_INFO_NULL, 0, &comm), MPI_ERR_RANK,
                "destinations[0]");
}

TEST_MAIN(dims_are_as_close_as_can_be, grid, graph, distributed_graph, bad_input)
