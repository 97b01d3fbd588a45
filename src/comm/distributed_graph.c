/* Distributed graph topologies, of which each rank holds its own edges. */
#include "base/memory.h"
#include "comm/create.h"
#include "comm/hints.h"
#include "comm/topology.h"
#include "generated/coll.h"
#include "generated/topology.h"
#include "object/error.h"
#include "type/type.h"

static bool is_array(const int *weights)
{
    return weights && weights != MPI_UNWEIGHTED && weights != MPI_WEIGHTS_EMPTY;
}

static int check_edges(const struct comm *comm, const char *name, const int *ranks, const char *weights_name,
                       const int *weights, int64_t count)
{
    if (count > 0 && weights != MPI_UNWEIGHTED && !is_array(weights))
        return fail(MPI_ERR_ARG, "%s is %s, but there are %" PRId64 " edges", weights_name,
                    weights ? "MPI_WEIGHTS_EMPTY" : "NULL", count);
    for (int64_t i = 0; i < count && is_array(weights); i++)
        if (weights[i] < 0)
            return fail(MPI_ERR_ARG, "%s[%" PRId64 "] is %d, which is negative", weights_name, i, weights[i]);
    return topology_check_ranks(name, ranks, count, comm->local->size, MPI_ERR_RANK);
}

/* Makes the communicator, with room for edges that the caller fills in. Returns NULL when memory has run out. */
static struct comm *create(struct comm *parent, uint64_t context, int indegree, int outdegree, bool is_weighted,
                           const struct info *info)
{
    struct topology *graph = topology_create(MPI_DIST_GRAPH, 2 * ((int64_t)indegree + outdegree));
    if (!graph)
        return NULL;
    int *next = graph->storage;
    graph->sources = topology_store(&next, NULL, indegree);
    graph->destinations = topology_store(&next, NULL, outdegree);
    graph->weights.is_weighted = is_weighted;
    graph->weights.of_sources = topology_store(&next, NULL, indegree);
    graph->weights.of_destinations = topology_store(&next, NULL, outdegree);
    struct comm *comm = comm_create(parent->local, parent->local, context, parent);
    comm->topology = graph;
    comm->indegree = indegree;
    comm->outdegree = outdegree;
    comm_take_hints(comm, info);
    return comm;
}

int ferry_dist_graph_create_adjacent(struct comm *comm_old, int indegree, const int sources[], const int *sourceweights,
                                     int outdegree, const int destinations[], const int *destweights, struct info *info,
                                     int reorder, struct comm **comm_dist_graph)
{
    (void)reorder;
    uint64_t context = context_derive(comm_old, 0);
    int error = check_edges(comm_old, "sources", sources, "sourceweights", sourceweights, indegree);
    if (error || (error = check_edges(comm_old, "destinations", destinations, "destweights", destweights, outdegree)))
        return error;
    bool is_weighted = sourceweights != MPI_UNWEIGHTED || destweights != MPI_UNWEIGHTED;
    if (!(*comm_dist_graph = create(comm_old, context, indegree, outdegree, is_weighted, info)))
        return MPI_ERR_NO_MEM;
    const struct topology *graph = (*comm_dist_graph)->topology;
    topology_copy_out(graph->sources, indegree, sources, indegree);
    topology_copy_out(graph->destinations, outdegree, destinations, outdegree);
    topology_copy_out(graph->weights.of_sources, indegree, sourceweights, is_array(sourceweights) ? indegree : 0);
    topology_copy_out(graph->weights.of_destinations, outdegree, destweights, is_array(destweights) ? outdegree : 0);
    return MPI_SUCCESS;
}

/* An edge, as one of its two ends is told of it. */
struct edge_end {
    int neighbour, weight, is_outgoing;
};

/* Ends of edges, in one block for each rank. Counts and starts are in bytes. */
struct parcels {
    int64_t *counts, *starts;
    struct edge_end *ends;
    int64_t total;
};

static struct parcels parcels_create(int ranks)
{
    int64_t *numbers = must_allocate(2 * sizeof(int64_t) * ranks);
    return (struct parcels){.counts = numbers, .starts = numbers + ranks};
}

static void parcels_lay_out(struct parcels *parcels, int ranks)
{
    int64_t bytes = 0;
    for (int rank = 0; rank < ranks; bytes += parcels->counts[rank++])
        parcels->starts[rank] = bytes;
    parcels->ends = must_allocate(bytes + 1);
    parcels->total = bytes / (int64_t)sizeof(struct edge_end);
}

/* Before the parcels are laid out, it only counts. */
static void parcels_add(struct parcels *parcels, int rank, struct edge_end end)
{
    if (parcels->ends)
        parcels->ends[(parcels->starts[rank] + parcels->counts[rank]) / sizeof end] = end;
    parcels->counts[rank] += sizeof end;
}

static void parcels_free(struct parcels *parcels)
{
    free(parcels->counts);
    free(parcels->ends);
}

struct edge_list {
    int source_count;
    const int *sources, *degrees, *destinations, *weights;
};

static void add_edges(struct parcels *parcels, const struct edge_list *list)
{
    int64_t edge = 0;
    for (int i = 0; i < list->source_count; i++)
        for (int k = 0; k < list->degrees[i]; k++, edge++) {
            int from = list->sources[i], to = list->destinations[edge];
            int weight = is_array(list->weights) ? list->weights[edge] : 1;
            parcels_add(parcels, from, (struct edge_end){to, weight, true});
            parcels_add(parcels, to, (struct edge_end){from, weight, false});
        }
}

/* Tells both ends of each edge. Edges between two ranks come to both in one order, so their messages pair up. */
static int deliver_edges(struct comm *comm, const struct edge_list *list, struct parcels *in)
{
    int ranks = comm->local->size;
    struct parcels out = parcels_create(ranks);
    add_edges(&out, list);
    parcels_lay_out(&out, ranks);
    memset(out.counts, 0, ranks * sizeof(int64_t));
    add_edges(&out, list);
    int error = ferry_alltoall(out.counts, sizeof(int64_t), type_byte, in->counts, sizeof(int64_t), type_byte, comm,
                               COLL_BLOCKING, NULL);
    if (!error) {
        parcels_lay_out(in, ranks);
        error = ferry_alltoallv(out.ends, (struct counts){out.counts, true}, (struct counts){out.starts, true},
                                type_byte, in->ends, (struct counts){in->counts, true},
                                (struct counts){in->starts, true}, type_byte, comm, COLL_BLOCKING, NULL);
    }
    parcels_free(&out);
    return error;
}

static int check_edge_list(const struct comm *comm, const struct edge_list *list)
{
    int64_t count = 0;
    for (int i = 0; i < list->source_count; count += list->degrees[i++])
        if (list->degrees[i] < 0)
            return fail(MPI_ERR_ARG, "degrees[%d] is %d, which is negative", i, list->degrees[i]);
    int error = topology_check_ranks("sources", list->sources, list->source_count, comm->local->size, MPI_ERR_RANK);
    return error ? error : check_edges(comm, "destinations", list->destinations, "weights", list->weights, count);
}

static void fill_edges(const struct topology *graph, const struct parcels *parcels)
{
    int *neighbours[] = {graph->sources, graph->destinations};
    int *weights[] = {graph->weights.of_sources, graph->weights.of_destinations};
    for (const struct edge_end *end = parcels->ends; end < parcels->ends + parcels->total; end++) {
        *neighbours[end->is_outgoing]++ = end->neighbour;
        *weights[end->is_outgoing]++ = end->weight;
    }
}

int ferry_dist_graph_create(struct comm *comm_old, int n, const int sources[], const int degrees[],
                            const int destinations[], const int *weights, struct info *info, int reorder,
                            struct comm **comm_dist_graph)
{
    (void)reorder;
    uint64_t context = context_derive(comm_old, 0);
    struct edge_list list = {n, sources, degrees, destinations, weights};
    struct parcels in = parcels_create(comm_old->local->size);
    /* A rank with bad edges still takes part, so that the others are not left waiting. */
    int own_error = check_edge_list(comm_old, &list);
    int error = deliver_edges(comm_old, own_error ? &(struct edge_list){0} : &list, &in), outdegree = 0;
    error = own_error ? own_error : error;
    for (int64_t i = 0; !error && i < in.total; i++)
        outdegree += in.ends[i].is_outgoing;
    if (!error)
        *comm_dist_graph =
            create(comm_old, context, (int)(in.total - outdegree), outdegree, weights != MPI_UNWEIGHTED, info);
    if (*comm_dist_graph)
        fill_edges((*comm_dist_graph)->topology, &in);
    parcels_free(&in);
    return error || *comm_dist_graph ? error : MPI_ERR_NO_MEM;
}

int ferry_dist_graph_neighbors_count(struct comm *comm, int *indegree, int *outdegree, int *weighted)
{
    if (topology_check(comm, MPI_DIST_GRAPH))
        return MPI_ERR_TOPOLOGY;
    *indegree = comm->indegree;
    *outdegree = comm->outdegree;
    *weighted = comm->topology->weights.is_weighted;
    return MPI_SUCCESS;
}

int ferry_dist_graph_neighbors(struct comm *comm, int maxindegree, int sources[], int *sourceweights, int maxoutdegree,
                               int destinations[], int *destweights)
{
    if (topology_check(comm, MPI_DIST_GRAPH))
        return MPI_ERR_TOPOLOGY;
    const struct topology *graph = comm->topology;
    topology_copy_out(sources, maxindegree, graph->sources, comm->indegree);
    topology_copy_out(destinations, maxoutdegree, graph->destinations, comm->outdegree);
    if (graph->weights.is_weighted && is_array(sourceweights))
        topology_copy_out(sourceweights, maxindegree, graph->weights.of_sources, comm->indegree);
    if (graph->weights.is_weighted && is_array(destweights))
        topology_copy_out(destweights, maxoutdegree, graph->weights.of_destinations, comm->outdegree);
    return MPI_SUCCESS;
}
