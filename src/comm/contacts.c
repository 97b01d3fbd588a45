#include "comm/contacts.h"

#include "base/memory.h"
#include "boot/job.h"
#include "generated/coll.h"
#include "object/error.h"
#include "p2p/guests.h"
#include "type/type.h"

struct verdict {
    int error;
    bool is_spread;       /* some members can meet only over the network... */
    bool lacks_addresses; /* ...and not all listen there */
};

static bool has_guests(const struct group *group)
{
    for (int rank = 0; rank < group->size; rank++)
        if (group_process(group, rank) >= job.size)
            return true;
    return false;
}

static void judge(const struct contact *contacts, int count, struct verdict *verdict)
{
    bool has_unlisted = false;
    for (int i = 0; i < count; i++) {
        verdict->is_spread |= !contacts_share_memory(&contacts[i], &contacts[0]);
        has_unlisted |= contacts[i].card.address_count == 0;
    }
    verdict->lacks_addresses = verdict->is_spread && has_unlisted;
}

/* Leaves the remote group's contacts at the start of `contacts`. The leader has room for its own group's behind. */
static int swap(struct comm *local, int leader, const struct bridge *bridge, int remote_size, struct contact *contacts,
                struct verdict *verdict)
{
    const int64_t each = sizeof *contacts;
    int error = ferry_gather(guests_own_contact(), each, type_byte, contacts + remote_size, each, type_byte, leader,
                             local, COLL_BLOCKING, NULL);
    if (local->rank == leader) {
        verdict->error = error ? error
                               : bridge_swap(bridge, contacts + remote_size, local->local->size * each, contacts,
                                             remote_size * each);
        judge(contacts, remote_size + local->local->size, verdict);
    }
    error = ferry_bcast(verdict, sizeof *verdict, type_byte, leader, local, COLL_BLOCKING, NULL);
    if (!error && verdict->error)
        error = fail(verdict->error, "a process failed while the two groups were being introduced");
    if (!error && !verdict->lacks_addresses)
        error = ferry_bcast(contacts, remote_size * each, type_byte, leader, local, COLL_BLOCKING, NULL);
    return error;
}

/* A process turns away those whose contacts it has not noted yet, so no one may dial before all have. */
static int wait_for_all(struct comm *local, int leader, const struct bridge *bridge)
{
    int error = ferry_barrier(local, COLL_BLOCKING, NULL);
    int bridge_error = local->rank == leader ? bridge_swap(bridge, NULL, 0, NULL, 0) : MPI_SUCCESS;
    error = error ? error : ferry_barrier(local, COLL_BLOCKING, NULL);
    return error ? error : bridge_error;
}

int contacts_swap(struct comm *local, int leader, const struct bridge *bridge, const struct group *remote)
{
    if (!has_guests(local->local) && !has_guests(remote))
        return MPI_SUCCESS;
    struct contact *contacts =
        must_allocate((remote->size + (local->rank == leader ? local->local->size : 0)) * sizeof *contacts);
    struct verdict verdict = {0};
    int error = swap(local, leader, bridge, remote->size, contacts, &verdict);
    /* Jobs on one host open no port. */
    if (!error && verdict.lacks_addresses) {
        bool listens = remote_open();
        error = swap(local, leader, bridge, remote->size, contacts, &verdict);
        if (!error && verdict.lacks_addresses)
            error = listens ? fail(MPI_ERR_OTHER, "another process cannot listen on the network")
                            : fail_as_explained(MPI_ERR_OTHER);
    }
    for (int rank = 0; !error && rank < remote->size; rank++)
        guests_note_contact(group_process(remote, rank), &contacts[rank], NULL);
    free(contacts);
    return !error && verdict.is_spread ? wait_for_all(local, leader, bridge) : error;
}
