/* The record of a communicator's topology. It never changes once made, so duplicates share it. */
#pragma once
#include "object/object.h"

struct topology {
    struct object object;
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */

    /* This rank's comm->indegree and comm->outdegree neighbours, in the order of the neighbourhood collectives.
     * A grid has the one below and then the one above for each dimension, and MPI_PROC_NULL beyond an edge. */
    int *sources, *destinations;

    union {
        struct {
            int dimension_count;
            int *sizes, *is_periodic;
        } grid;
        struct {
            int *edge_ends; /* for each node, where its edges end */
            int *edges;
        } graph;
        struct {
            bool is_weighted;
            int *of_sources, *of_destinations;
        } weights;
    };
    int storage[]; /* of all the arrays */
};
