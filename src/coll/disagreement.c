/* Finding and explaining ranks that disagree about a collective. */
#include "base/clock.h"
#include "coll/occasion.h"
#include "coll/run.h"
#include "object/error.h"
#include "p2p/failure.h"
#include "p2p/send.h"
#include "p2p/unexpected.h"
#include "p2p/wait.h"

#define TIME_BETWEEN_LOOKS (10 * MILLISECOND)
/* How long a collective that has failed waits for the others, which may be running a different algorithm. */
#define PATIENCE (3 * SECOND)

/* A look is cheap however much is outstanding. What blocks a program is among the oldest. */
enum { SCHEDULES_PER_LOOK = 16, MESSAGES_PER_LOOK = 1024 };

static const char *const names[] = {
    [COLL_BARRIER] = "MPI_Barrier",
    [COLL_BCAST] = "MPI_Bcast",
    [COLL_GATHER] = "MPI_Gather",
    [COLL_SCATTER] = "MPI_Scatter",
    [COLL_ALLGATHER] = "MPI_Allgather",
    [COLL_ALLTOALL] = "MPI_Alltoall",
    [COLL_REDUCE] = "MPI_Reduce",
    [COLL_ALLREDUCE] = "MPI_Allreduce",
    [COLL_REDUCE_SCATTER] = "MPI_Reduce_scatter",
    [COLL_SCAN] = "MPI_Scan",
    [COLL_EXSCAN] = "MPI_Exscan",
    [COLL_GATHERV] = "MPI_Gatherv",
    [COLL_SCATTERV] = "MPI_Scatterv",
    [COLL_ALLGATHERV] = "MPI_Allgatherv",
    [COLL_ALLTOALLV] = "MPI_Alltoallv or MPI_Alltoallw",
    [COLL_NEIGHBOR] = "a neighbourhood collective",
};

static const struct {
    const char *verb, *call;
} occasions[] = {
    [OCCASION_NONE] = {"called"},
    [OCCASION_FINALIZE] = {"went on to", "MPI_Finalize"},
    [OCCASION_DISCONNECT] = {"went on to", "MPI_Comm_disconnect"},
    [OCCASION_SPLIT] = {"called", "MPI_Comm_split or a call like it"},
    [OCCASION_WINDOW] = {"called", "MPI_Win_create or a call like it"},
};

static bool has_reported_error;

const char *schedule_name(const struct schedule *schedule)
{
    return names[schedule->kind];
}

static enum coll_kind kind_in(int tag)
{
    return (tag & TAG_KIND) >> TAG_KIND_SHIFT;
}

static enum occasion occasion_in(int tag)
{
    enum occasion occasion = (tag & TAG_OP) >> TAG_OP_SHIFT;
    bool has_one = kind_in(tag) == COLL_BARRIER || kind_in(tag) == COLL_ALLGATHER;
    return has_one && occasion < ARRAY_LENGTH(occasions) ? occasion : OCCASION_NONE;
}

static const char *verb_for(int tag)
{
    return occasions[occasion_in(tag)].verb;
}

static const char *call_in(int tag)
{
    return occasion_in(tag) ? occasions[occasion_in(tag)].call : names[kind_in(tag)];
}

static int explain_signature(const struct schedule *schedule)
{
    const char *name = schedule_name(schedule), *label = comm_label(schedule->request.comm);
    int rank = schedule->fault.rank, own = schedule->tag, theirs = schedule->fault.tag, differences = own ^ theirs;
    if (differences & TAG_KIND || occasion_in(own) != occasion_in(theirs))
        return fail(MPI_ERR_NOT_SAME, "the ranks of %s disagree on the collective: this one %s %s, and rank %d %s %s",
                    label, verb_for(own), call_in(own), rank, verb_for(theirs), call_in(theirs));
    if (differences & TAG_ROOT)
        return fail(MPI_ERR_NOT_SAME,
                    "the ranks of %s disagree on the root of %s: this one gave %d, and rank %d another", label, name,
                    schedule->root, rank);
    if (differences & TAG_OP)
        return fail(MPI_ERR_NOT_SAME,
                    "the ranks of %s disagree on the operation of %s: this one gave %s, and rank %d another", label,
                    name, schedule->op->name, rank);
    return fail(MPI_ERR_NOT_SAME,
                "the ranks of %s disagree on the size of %s: rank %d's count and datatype led it to other steps", label,
                name, rank);
}

int schedule_explain_error(const struct schedule *schedule)
{
    const struct fault *fault = &schedule->fault;
    int error = schedule->request.error;
    has_reported_error = true;
    if (error == MPI_ERR_NO_MEM)
        return fail_for_memory("the collective's intermediate results");
    if (error != MPI_ERR_NOT_SAME && error != MPI_ERR_TRUNCATE)
        return failure_explain(error, schedule->request.comm, NULL);
    if (fault->tag != schedule->tag)
        return explain_signature(schedule);
    return fail(error,
                "the ranks of %s disagree on the size of %s: rank %d sent %" PRId64
                " bytes, where this one's count and datatype call for %" PRId64 "%s",
                comm_label(schedule->request.comm), schedule_name(schedule), fault->rank, fault->bytes,
                fault->expected_bytes, fault->bytes == 0 ? " (or the collective has already failed there)" : "");
}

/* A failed collective leaves messages too: any at the rank where it failed, and empty ones at the others. */
int check_collective_leftovers(struct comm *comm)
{
    if (has_reported_error || comm_failure(comm))
        return MPI_SUCCESS;
    list_for_each (message, &unexpected_arrivals, struct message, in_arrivals) {
        const struct envelope *envelope = &message->envelope;
        if (envelope->context == comm->context + LANE_COLLECTIVE && envelope->tag >= 0 && message->bytes > 0)
            return fail(MPI_ERR_NOT_SAME,
                        "the ranks of %s disagreed on an earlier collective or its root: rank %d sent data for %s "
                        "that this one never took",
                        comm_label(comm), envelope->source, call_in(envelope->tag));
    }
    return MPI_SUCCESS;
}

static const struct message *find_contradiction(const struct schedule *schedule)
{
    int looked_at = 0;
    list_for_each (message, &unexpected_arrivals, struct message, in_arrivals) {
        uint64_t lane = message->envelope.context - schedule->request.comm->context;
        int tag = message->envelope.tag;
        if ((lane == LANE_COLLECTIVE || lane == LANE_LOCAL_COLLECTIVE) && tag >= 0 && tag != schedule->tag &&
            ((tag ^ schedule->tag) & TAG_NUMBER) == 0)
            return message;
        if (++looked_at == MESSAGES_PER_LOOK)
            break;
    }
    return NULL;
}

static void examine(struct schedule *schedule, int64_t now)
{
    const struct message *message = schedule->tag >= 0 ? find_contradiction(schedule) : NULL;
    if (message) {
        schedule_note_error(schedule, MPI_ERR_NOT_SAME,
                            (struct fault){.rank = message->envelope.source, .tag = message->envelope.tag});
        /* The other rank may have had nothing from this one, and needs the same evidence. */
        struct envelope own = {message->envelope.context, schedule->request.comm->rank, schedule->tag};
        send_and_forget(message->peer, own, NULL, 0);
        schedule_abandon(schedule);
    } else if (schedule->request.error && !schedule->failed_since) {
        schedule->failed_since = now;
    } else if (schedule->request.error && now - schedule->failed_since > PATIENCE) {
        schedule_abandon(schedule);
    }
}

static void look_for_disagreement(void)
{
    static int64_t last_look;
    int64_t now = list_is_empty(&stalled_schedules) ? last_look : clock_now();
    if (now - last_look < TIME_BETWEEN_LOOKS)
        return;
    last_look = now;
    int examined = 0;
    list_for_each (schedule, &stalled_schedules, struct schedule, in_stalled) {
        if (!schedule->is_abandoned)
            examine(schedule, now);
        if (++examined == SCHEDULES_PER_LOOK)
            break;
    }
}

AT_LOAD void watch_for_idleness(void)
{
    waiting.on_idle = look_for_disagreement;
}
