#include "comm/agreement.h"

#include "comm/create.h"
#include "comm/intercomm.h"
#include "p2p/failure.h"
#include "p2p/helper.h"
#include "p2p/progress.h"
#include "p2p/receive.h"
#include "p2p/send.h"

/* How far a member has come. */
enum stage { SILENT, VOTED, DECIDED, DISMISSED };

/* What travels. */
struct ballot {
    int32_t stage;
    int32_t flags[2]; /* of each side */
    uint8_t sets[];   /* those that anyone knows to have failed, and then those that all have acknowledged */
};

struct agreement {
    struct request *request; /* NULL once it has its verdict */
    verdict_handler *handler;
    uint64_t context;
    struct group *members;
    int side_to_hear; /* whose flags this process gets */
    int set_bytes;

    struct ballot *own, *incoming;
    int coordinator;
    enum stage told; /* what that coordinator has been told, or has told all */
    uint8_t *stages; /* each member's, as far as this process has heard */
    int unfinished;  /* every member before this one has failed, or has come as far as the coordinator needs */

    struct transfer *receive;
    struct listener listener;
    struct failure_listener failure_listener;
    struct task task;
};

static bool has_bit(const uint8_t *set, int rank)
{
    return set[rank / 8] >> rank % 8 & 1;
}

static void set_bit(uint8_t *set, int rank)
{
    set[rank / 8] |= 1 << rank % 8;
}

bool verdict_has_failed(const struct verdict *verdict, int process)
{
    return has_bit(verdict->failed, group_rank_of(verdict->members, process));
}

static int64_t ballot_bytes(const struct agreement *agreement)
{
    return (int64_t)sizeof(struct ballot) + 2 * (int64_t)agreement->set_bytes;
}

static bool has_failed(const struct agreement *agreement, int rank)
{
    return process_failure(group_process(agreement->members, rank)) != MPI_SUCCESS;
}

/* Marks the first `count` members that this process saw fail. */
static void mark_failed(const struct agreement *agreement, uint8_t *set, int count)
{
    for (int i = 0; i < failures.count && count > 0; i++) {
        int rank = group_rank_of(agreement->members, failures.peers[i]->process);
        if (rank != MPI_UNDEFINED) {
            set_bit(set, rank);
            count--;
        }
    }
}

static void tell(const struct agreement *agreement, int rank)
{
    struct envelope envelope = {agreement->context, agreement->members->rank, 0};
    send_and_forget(peer_of(group_process(agreement->members, rank)), envelope, agreement->own,
                    ballot_bytes(agreement));
}

static void tell_all(const struct agreement *agreement)
{
    for (int rank = agreement->members->rank + 1; rank < agreement->members->size; rank++)
        tell(agreement, rank);
}

static void reach_stage(struct agreement *agreement, enum stage stage)
{
    agreement->own->stage = stage;
    agreement->unfinished = agreement->members->rank + 1;
}

static void count_ballot(struct agreement *agreement, int rank)
{
    struct ballot *own = agreement->own;
    const struct ballot *other = agreement->incoming;
    agreement->stages[rank] = other->stage;
    if (other->stage > own->stage) {
        memcpy(own, other, ballot_bytes(agreement));
        reach_stage(agreement, other->stage);
    } else if (own->stage == VOTED) {
        own->flags[0] &= other->flags[0];
        own->flags[1] &= other->flags[1];
        for (int i = 0; i < agreement->set_bytes; i++) {
            own->sets[i] |= other->sets[i];
            own->sets[agreement->set_bytes + i] &= other->sets[agreement->set_bytes + i];
        }
    }
}

static void post_receive(struct agreement *agreement)
{
    struct envelope anyone = {agreement->context, MPI_ANY_SOURCE, 0};
    transfer_init(agreement->receive, NULL, anyone, cursor_over_bytes(agreement->incoming), ballot_bytes(agreement));
    receive_start(agreement->receive);
}

/* A ballot from a member that has failed since is ignored: the next coordinator may have been told otherwise. */
static void read_ballots(struct agreement *agreement)
{
    struct transfer *receive = agreement->receive;
    for (; receive->request.state != REQUEST_ACTIVE; post_receive(agreement))
        if (!receive->request.error && !has_failed(agreement, receive->envelope.source))
            count_ballot(agreement, receive->envelope.source);
    receive->request.listener = &agreement->listener;
    agreement->listener.pending = 1;
}

static bool have_all_caught_up(struct agreement *agreement)
{
    while (agreement->unfinished < agreement->members->size &&
           (agreement->stages[agreement->unfinished] >= agreement->own->stage ||
            has_failed(agreement, agreement->unfinished)))
        agreement->unfinished++;
    return agreement->unfinished == agreement->members->size;
}

static void coordinate(struct agreement *agreement)
{
    for (;; reach_stage(agreement, agreement->own->stage + 1)) {
        enum stage stage = agreement->own->stage;
        /* Where no launcher announces deaths, only sending to a member shows that it is out of reach. */
        if (agreement->told != stage && (stage > VOTED || !failures.are_announced))
            tell_all(agreement);
        agreement->told = stage;
        if (stage == DISMISSED || !have_all_caught_up(agreement))
            return;
        if (stage == VOTED)
            mark_failed(agreement, agreement->own->sets, failures.count);
    }
}

/* Returns false while some of the failures that were agreed on have yet to take effect here. */
static bool adopt_failures(const struct agreement *agreement)
{
    bool are_all_known = true;
    for (int rank = 0; rank < agreement->members->size; rank++) {
        if (!has_bit(agreement->own->sets, rank) || has_failed(agreement, rank) || rank == agreement->members->rank)
            continue;
        peer_fail(peer_of(group_process(agreement->members, rank)), MPIX_ERR_PROC_FAILED, HEARSAY);
        are_all_known = false;
    }
    return are_all_known;
}

static void give_verdict(struct agreement *agreement)
{
    const struct ballot *own = agreement->own;
    struct verdict verdict = {.flag = own->flags[agreement->side_to_hear],
                              .id = agreement->context,
                              .members = agreement->members,
                              .failed = own->sets};
    for (int i = 0; i < agreement->set_bytes; i++)
        verdict.is_news |= (own->sets[i] & ~own->sets[agreement->set_bytes + i]) != 0;
    agreement->handler(agreement->request, &verdict);
    agreement->request = NULL;
}

static void dismiss(struct agreement *agreement)
{
    agreement->receive->request.listener = NULL;
    receive_cancel(agreement->receive);
    transfer_free(agreement->receive);
    receive_retire_context(agreement->context);
    list_remove(&agreement->failure_listener.link);
    object_release(agreement->members);
    helper_drop();
    free(agreement->own);
    free(agreement->incoming);
    free(agreement->stages);
    free(agreement);
}

static bool advance(struct task *task)
{
    struct agreement *agreement = container_of(task, struct agreement, task);
    read_ballots(agreement);
    for (; has_failed(agreement, agreement->coordinator); agreement->coordinator++)
        agreement->told = SILENT;
    if (agreement->coordinator == agreement->members->rank) {
        coordinate(agreement);
    } else if ((int)agreement->told != agreement->own->stage && agreement->own->stage != DISMISSED) {
        tell(agreement, agreement->coordinator);
        agreement->told = agreement->own->stage;
    }
    if (agreement->request && agreement->own->stage >= DECIDED && adopt_failures(agreement))
        give_verdict(agreement);
    /* A ballot that is half here runs this again when it is whole. */
    if (!agreement->request && agreement->own->stage == DISMISSED && agreement->receive->stage != STAGE_FILLING)
        dismiss(agreement);
    return true;
}

static void on_ballot(struct listener *listener)
{
    progress_add(&container_of(listener, struct agreement, listener)->task);
}

static void on_failure(struct failure_listener *listener, struct peer *peer)
{
    if (peer)
        progress_add(&container_of(listener, struct agreement, failure_listener)->task);
}

static void cast_vote(struct agreement *agreement, struct comm *comm, int flag)
{
    int side = group_process(agreement->members, 0) != group_process(comm->local, 0);
    agreement->side_to_hear = side ^ comm_is_inter(comm);
    agreement->own->flags[side] = flag;
    agreement->own->flags[!side] = ~0;
    mark_failed(agreement, agreement->own->sets, failures.count);
    mark_failed(agreement, agreement->own->sets + agreement->set_bytes, comm->failures.acknowledged);
    reach_stage(agreement, VOTED);
}

void agreement_start(struct request *request, uint64_t id, int flag, verdict_handler *handler)
{
    struct comm *comm = request->comm;
    struct group *members = comm_is_inter(comm) ? intercomm_members(comm, 0) : object_retain(comm->local);
    struct agreement *agreement = must_allocate(sizeof *agreement);
    *agreement = (struct agreement){.request = request,
                                    .handler = handler,
                                    .context = context_from_hash(scramble(id)),
                                    .members = members,
                                    .set_bytes = (members->size + 7) / 8,
                                    .stages = must_allocate(members->size),
                                    .receive = transfer_must_allocate(),
                                    .listener.on_done = on_ballot,
                                    .failure_listener.on_failure = on_failure,
                                    .task.run = advance};
    agreement->own = must_allocate(ballot_bytes(agreement));
    agreement->incoming = must_allocate(ballot_bytes(agreement));
    cast_vote(agreement, comm, flag);
    failure_listen(&agreement->failure_listener);
    helper_hold();
    post_receive(agreement);
    advance(&agreement->task);
}
