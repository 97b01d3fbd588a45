#include "comm/revoke.h"

#include "generated/faults.h"
#include "p2p/failure.h"
#include "p2p/outbox.h"
#include "p2p/progress.h"
#include "p2p/unexpected.h"
#include "p2p/wait.h"

/* What another rank has said. It is kept for as long as that rank's death would need to be made up for. */
struct revocation {
    struct list link;
    uint64_t context;
    struct peer *teller;
    bool is_applied;
};

static struct list notices = LIST_INIT(notices);

static void tell_group(const struct group *group, struct packet packet)
{
    for (int rank = 0; rank < group->size; rank++)
        if (rank != group->rank)
            outbox_send_control(peer_of(group_process(group, rank)), packet, NULL, 0);
}

void comm_tell_members(const struct comm *comm, struct packet packet)
{
    tell_group(comm->local, packet);
    if (comm_is_inter(comm))
        tell_group(comm->remote, packet);
}

static void tell_members(const struct comm *comm)
{
    comm_tell_members(comm, (struct packet){.words = {comm->context}, .kind = PACKET_REVOKE});
}

static bool review_notices(struct task *task)
{
    (void)task;
    list_for_each (notice, &notices, struct revocation, link) {
        struct comm *comm = comm_by_context(notice->context);
        bool is_repeated = comm && comm->is_revoked && !notice->is_applied;
        bool is_freed = !comm && (notice->is_applied || context_is_retired(notice->context));
        bool is_orphaned = comm && !is_repeated && notice->teller->error;
        if (is_orphaned)
            tell_members(comm);
        if (comm && !comm->is_revoked) {
            notice->is_applied = true;
            failure_revoke(comm);
        }
        if (is_repeated || is_freed || is_orphaned) {
            list_unlink(&notice->link);
            free(notice);
        }
    }
    return true;
}

static struct task review = {.run = review_notices};

void revoke_if_overtaken(struct comm *comm)
{
    list_for_each (notice, &notices, struct revocation, link)
        if (notice->context == comm->context)
            progress_add(&review);
}

static void on_revoke(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)payload, (void)bytes;
    struct revocation *notice = must_allocate(sizeof *notice);
    *notice = (struct revocation){.context = packet->words[0], .teller = peer};
    list_append(&notices, &notice->link);
    progress_add(&review);
}

static void on_failure(struct failure_listener *listener, struct peer *peer)
{
    (void)listener;
    if (peer)
        progress_add(&review);
}

AT_LOAD void register_handlers(void)
{
    static struct failure_listener listener = {.on_failure = on_failure};
    packet_handlers[PACKET_REVOKE] = on_revoke;
    failure_listen(&listener);
}

int ferry_comm_revoke(struct comm *comm)
{
    /* Another member's notice may be here already, and spare this one the telling. */
    progress();
    if (!comm->is_revoked) {
        tell_members(comm);
        failure_revoke(comm);
    }
    return MPI_SUCCESS;
}

int ferry_comm_is_revoked(struct comm *comm, int *flag)
{
    wait_poll_once();
    *flag = comm->is_revoked;
    return MPI_SUCCESS;
}
