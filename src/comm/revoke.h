/* Revocation. The rank that revokes tells every member. If it dies, perhaps halfway, each that heard tells all again.
 */
#pragma once
#include "base/packet.h"
#include "object/comm.h"

/* Sends a control packet to every other member, in both groups. */
void comm_tell_members(const struct comm *comm, struct packet packet);

/* For a new communicator, which a faster member may have revoked already. */
void revoke_if_overtaken(struct comm *comm);
