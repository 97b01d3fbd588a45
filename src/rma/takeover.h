/* Reaching a computing neighbour by cross-memory attach (see rma/origin.h). */
#pragma once
#include "rma/origin.h"

/* Carries out a new access at once, if that beats a packet just now. Returns whether it did, and then sets `error`. */
bool takeover_preempts(struct conversation *conversation, const struct access *access, int *error);

/* Called in each round of progress while operations are under way. Returns whether it finished any. */
bool takeover_if_silent(struct conversation *conversation);
