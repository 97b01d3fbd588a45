/* Processes of different jobs learn how to reach each other when an intercommunicator first joins their groups. No
 * process hears of one in another job in any other way, so whoever can name a process can also talk to it. */
#pragma once
#include "comm/intercomm.h"

/* Collective over both groups. Does nothing if all their members are of one job. */
int contacts_swap(struct comm *local, int leader, const struct bridge *bridge, const struct group *remote);
