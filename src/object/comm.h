/* The record of a communicator. src/comm/ makes and destroys them. */
#pragma once
#include "object/group.h"
#include "object/scope.h"

/* A communicator's context is a multiple of CONTEXT_LANES. Adding a lane keeps one sort of traffic from the rest.
 * LANE_LOCAL_COLLECTIVE stays within one side of an intercommunicator, so its sources are ranks of `local`. */
enum context_lane { LANE_POINT_TO_POINT, LANE_COLLECTIVE, LANE_PARTITIONED, LANE_LOCAL_COLLECTIVE, CONTEXT_LANES = 8 };

static inline bool context_is_collective(uint64_t context)
{
    return context % CONTEXT_LANES == LANE_COLLECTIVE || context % CONTEXT_LANES == LANE_LOCAL_COLLECTIVE;
}

struct comm {
    struct scope scope;
    uint64_t context;
    int rank;
    bool is_revoked;
    struct group *local;
    struct group *remote; /* whom ranks in point-to-point calls refer to; `local` itself in an intracommunicator */
    uint32_t collective_counts[2]; /* tag the next nonblocking collective, and the next blocking one */
    uint64_t child_count;          /* how often all members have made a communicator from this one */
    uint64_t agreement_count;
    struct comm *local_comm;   /* of an intercommunicator: an intracommunicator over `local`, for its collectives */
    struct topology *topology; /* NULL, or a reference */
    int indegree, outdegree;
    struct send_buffer *send_buffer;
    struct info *hints; /* NULL, or those that the user set and Ferry knows */
    struct comm *next_in_bucket;
    struct comm *whole; /* NULL, or the communicator whose collectives this one serves, and whose failures it shares */
    struct {
        int seen;         /* how many of the process's failed peers the other fields reflect */
        int count, first; /* the members among those, and the index of the first */
        int acknowledged;
    } failures;
    struct session *session; /* NULL, or a reference to the session that it derives from */
};

/* NULL before MPI_Init and after MPI_Finalize. */
INTERNAL struct comm *comm_world, *comm_self;

static inline bool comm_is_inter(const struct comm *comm)
{
    return comm->remote != comm->local;
}

/* Between these two calls a communicator can be found by its context. */
void comm_enlist(struct comm *comm);
void comm_delist(struct comm *comm);

/* Takes the context of any lane. Returns NULL where this process has not made the communicator, or has freed it. */
struct comm *comm_by_context(uint64_t context);

/* Whether the test holds for any communicator that is alive. */
bool comm_search(bool (*test)(const struct comm *comm, const void *argument), const void *argument);

/* For messages to the user. */
const char *comm_label(const struct comm *comm);
