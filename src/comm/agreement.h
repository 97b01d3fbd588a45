/* Agreement among the members of a communicator that holds however many of them die.
 *
 * The coordinator is the first member that is not known to have failed. Each member reports to it: a vote, or the
 * decision once it has one. The coordinator adopts a decision if anyone has one, and otherwise makes it from the votes
 * of all the living. When the coordinator dies, all report to the next. That one hears from every living member, and
 * each reports only after it has stopped listening to the dead one, so no two survivors decide differently.
 *
 * A member that has decided returns to its caller, but its record stays to report again, until the coordinator has
 * heard that all have decided. */
#pragma once
#include "object/comm.h"
#include "object/request.h"

struct verdict {
    int flag;     /* the AND of the votes; in an intercommunicator, of the remote group's */
    bool is_news; /* some survivor had not acknowledged one of the failures */
    uint64_t id;
    struct group *members;
    const uint8_t *failed; /* a bit for each of `members`; this process has seen all of them fail */
};

bool verdict_has_failed(const struct verdict *verdict, int process);

/* Runs under the lock, perhaps on the helper thread, and must complete the request. */
typedef void verdict_handler(struct request *request, const struct verdict *verdict);

/* All members of request->comm pass the same `id`, which names no other agreement. Revocation does not affect it. */
void agreement_start(struct request *request, uint64_t id, int flag, verdict_handler *handler);
