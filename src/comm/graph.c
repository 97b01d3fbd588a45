/* Graph topologies, of which every rank holds all. */
#include "comm/create.h"
#include "comm/topology.h"
#include "generated/topology.h"
#include "object/error.h"

static int first_edge(const int edge_ends[], int node)
{
    return node > 0 ? edge_ends[node - 1] : 0;
}

static int check_graph(const struct comm *comm, int nnodes, const int index[], const int edges[])
{
    if (nnodes > comm->local->size)
        return fail(MPI_ERR_ARG, "nnodes is %d, but %s has %d ranks", nnodes, comm_label(comm), comm->local->size);
    for (int node = 0; node < nnodes; node++)
        if (index[node] < first_edge(index, node))
            return fail(MPI_ERR_ARG, "index[%d] is %d, but must be at least %d", node, index[node],
                        first_edge(index, node));
    return topology_check_ranks("edges", edges, first_edge(index, nnodes), nnodes, MPI_ERR_ARG);
}

int ferry_graph_create(struct comm *comm_old, int nnodes, const int index[], const int edges[], int reorder,
                       struct comm **comm_graph)
{
    (void)reorder;
    uint64_t context = context_derive(comm_old, 0);
    int rank = comm_old->rank, error = check_graph(comm_old, nnodes, index, edges);
    if (error || rank >= nnodes)
        return error;
    struct topology *graph = topology_create(MPI_GRAPH, (int64_t)nnodes + index[nnodes - 1]);
    if (!graph)
        return MPI_ERR_NO_MEM;
    int *next = graph->storage;
    graph->graph.edge_ends = topology_store(&next, index, nnodes);
    graph->graph.edges = topology_store(&next, edges, index[nnodes - 1]);
    graph->sources = graph->destinations = graph->graph.edges + first_edge(index, rank);
    struct comm *comm = *comm_graph = comm_adopt_group(group_select(comm_old->local, NULL, nnodes), context, comm_old);
    comm->topology = graph;
    comm->indegree = comm->outdegree = index[rank] - first_edge(index, rank);
    return MPI_SUCCESS;
}

int ferry_graph_map(struct comm *comm, int nnodes, const int index[], const int edges[], int *newrank)
{
    *newrank = comm->rank < nnodes ? comm->rank : MPI_UNDEFINED;
    return check_graph(comm, nnodes, index, edges);
}

int ferry_graphdims_get(struct comm *comm, int *nnodes, int *nedges)
{
    if (topology_check(comm, MPI_GRAPH))
        return MPI_ERR_TOPOLOGY;
    *nnodes = comm->local->size;
    *nedges = first_edge(comm->topology->graph.edge_ends, *nnodes);
    return MPI_SUCCESS;
}

int ferry_graph_get(struct comm *comm, int maxindex, int maxedges, int index[], int edges[])
{
    int node_count, edge_count;
    if (ferry_graphdims_get(comm, &node_count, &edge_count))
        return MPI_ERR_TOPOLOGY;
    topology_copy_out(index, maxindex, comm->topology->graph.edge_ends, node_count);
    topology_copy_out(edges, maxedges, comm->topology->graph.edges, edge_count);
    return MPI_SUCCESS;
}

int ferry_graph_neighbors_count(struct comm *comm, int rank, int *nneighbors)
{
    if (topology_check(comm, MPI_GRAPH))
        return MPI_ERR_TOPOLOGY;
    if (rank < 0 || rank >= comm->local->size)
        return fail(MPI_ERR_RANK, "rank is %d, but the graph has ranks 0 to %d", rank, comm->local->size - 1);
    const int *edge_ends = comm->topology->graph.edge_ends;
    *nneighbors = edge_ends[rank] - first_edge(edge_ends, rank);
    return MPI_SUCCESS;
}

int ferry_graph_neighbors(struct comm *comm, int rank, int maxneighbors, int neighbors[])
{
    int count = 0, error = ferry_graph_neighbors_count(comm, rank, &count);
    if (error)
        return error;
    const struct topology *graph = comm->topology;
    topology_copy_out(neighbors, maxneighbors, graph->graph.edges + first_edge(graph->graph.edge_ends, rank), count);
    return MPI_SUCCESS;
}
