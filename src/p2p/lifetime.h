/* Bringing communication up and down. */
#pragma once
#include "base/compiler.h"

/* Joins the job. Explains its failure and returns false. */
bool p2p_open(void);

/* Waits until all that was sent is with the transports, and all matched receives have their data. */
void p2p_flush(void);

void p2p_close(void);

/* Undoes p2p_close, without the launcher. Returns false in a job that needs the network. */
bool p2p_reopen(void);
