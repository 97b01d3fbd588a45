/* Revocation. The rank that revokes tells every member. If it dies, perhaps halfway, each that heard tells all again.
 */
#pragma once
#include "object/comm.h"

/* For a new communicator, which a faster member may have revoked already. */
void revoke_if_overtaken(struct comm *comm);
